// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {BabyJubjub, Point} from "../v3/BabyJubjub.sol";

/// @notice Lets tests call BabyJubjub's internal functions.
contract CurveHarness {
    function add(Point memory first, Point memory second) external pure returns (Point memory) {
        first.add(second.x, second.y, second.z);
        return first;
    }

    function linearCombination(uint256[2][22] memory points, uint256[] memory scalars)
        external
        pure
        returns (Point memory)
    {
        return BabyJubjub.linearCombination(points, scalars);
    }

    function equals(Point memory first, Point memory second) external pure returns (bool) {
        return first.equals(second);
    }

    function isOnCurve(uint256 x, uint256 y) external pure returns (bool) {
        return BabyJubjub.isOnCurve(x, y);
    }
}
