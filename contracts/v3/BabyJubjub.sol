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
    /// @dev The order of the prime subgroup, which is below 2^251.
    uint256 internal constant SUBGROUP_ORDER =
        2736030358979909402780800718157159386076813972158567259200215660948447373041;

    uint256 private constant P = Field.SCALAR_ORDER;
    uint256 private constant A = 168700;
    uint256 private constant D = 168696;

    uint256 private constant MAX_TERMS = 22;
    // A scalar is read in hexadecimal digits.
    uint256 private constant SCALAR_BITS = 252;
    uint256 private constant DIGIT_BITS = 4;
    uint256 private constant LARGEST_DIGIT = 15;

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
            uint256 zz = mulmod(z, z, P);
            uint256 plus = zz + twist;
            uint256 minus = zz + P - twist;
            self.x = mulmod(mulmod(z, minus, P), crossed, P);
            self.y = mulmod(mulmod(z, plus, P), yy + P - mulmod(xx, A, P), P);
            self.z = mulmod(plus, minus, P);
        }
    }

    /// @dev The sum of scalars[i] * points[i], by Straus's method: all terms share one run of
    /// doublings, and each digit that isn't 0 takes one addition from a table of multiples.
    /// @param points The x and y of each. Those that have no scalar are left out.
    /// @param scalars Each must be below 2^252.
    function linearCombination(uint256[2][MAX_TERMS] memory points, uint256[] memory scalars)
        internal
        pure
        returns (Point memory sum)
    {
        Point[LARGEST_DIGIT][] memory multiples = new Point[LARGEST_DIGIT][](scalars.length);
        sum = identity();
        unchecked {
            for (uint256 i = 0; i < scalars.length; ++i) {
                _tabulate(multiples[i], points[i][0], points[i][1]);
            }
            for (uint256 bitsLeft = SCALAR_BITS; bitsLeft != 0;) {
                bitsLeft -= DIGIT_BITS;
                for (uint256 bit = 0; bit < DIGIT_BITS; ++bit) {
                    add(sum, sum.x, sum.y, sum.z);
                }
                for (uint256 i = 0; i < scalars.length; ++i) {
                    uint256 digit = (scalars[i] >> bitsLeft) & LARGEST_DIGIT;
                    if (digit == 0) continue;
                    Point memory multiple = multiples[i][digit - 1];
                    add(sum, multiple.x, multiple.y, multiple.z);
                }
            }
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

    /// @dev Fills the table with (x, y) times 1, 2, and so on.
    function _tabulate(Point[LARGEST_DIGIT] memory table, uint256 x, uint256 y) private pure {
        Point memory last = identity();
        for (uint256 i = 0; i < LARGEST_DIGIT; ++i) {
            Point memory next = table[i];
            (next.x, next.y, next.z) = (x, y, 1);
            add(next, last.x, last.y, last.z);
            last = next;
        }
    }
}
