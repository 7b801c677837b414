// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Field} from "../libraries/Field.sol";

/// @dev The point (x / z, y / z), which spares an inversion at each step.
struct Point {
    uint256 x;
    uint256 y;
    uint256 z;
}

using BabyJubjub for Point global;

/// @title The curve of ERC-2494: A x^2 + y^2 = 1 + D x^2 y^2, in the circuit's field
library BabyJubjub {
    uint256 private constant P = Field.SCALAR_ORDER;
    uint256 private constant A = 168700;
    uint256 private constant D = 168696;

    function identity() internal pure returns (Point memory) {
        return Point(0, 1, 1);
    }

    /// @dev Adds (x / z, y / z) in place. The formula is complete: for any points on the curve,
    /// equal ones and the identity too, it gives their sum, with a z that isn't 0.
    function add(Point memory self, uint256 x, uint256 y, uint256 z) internal pure {
        unchecked {
            uint256 xx = mulmod(self.x, x, P);
            uint256 yy = mulmod(self.y, y, P);
            uint256 crossed = mulmod(self.x, y, P) + mulmod(self.y, x, P);
            z = mulmod(self.z, z, P);
            uint256 twist = mulmod(mulmod(xx, yy, P), D, P);
            uint256 plus = mulmod(z, z, P) + twist;
            uint256 minus = mulmod(z, z, P) + P - twist;
            self.x = mulmod(mulmod(z, minus, P), crossed, P);
            self.y = mulmod(mulmod(z, plus, P), yy + P - mulmod(xx, A, P), P);
            self.z = mulmod(plus, minus, P);
        }
    }

    function equals(Point memory self, Point memory other) internal pure returns (bool) {
        return mulmod(self.x, other.z, P) == mulmod(other.x, self.z, P)
            && mulmod(self.y, other.z, P) == mulmod(other.y, self.z, P);
    }

    /// @dev It says nothing of the subgroup, which takes a whole multiplication to check.
    function isOnCurve(uint256 x, uint256 y) internal pure returns (bool) {
        (uint256 xx, uint256 yy) = (mulmod(x, x, P), mulmod(y, y, P));
        return x < P && y < P && addmod(mulmod(A, xx, P), yy, P) == addmod(1, mulmod(D, mulmod(xx, yy, P), P), P);
    }
}
