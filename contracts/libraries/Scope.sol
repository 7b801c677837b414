// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

/// @title Builds a survey's scope
/// @dev
///   bits 0-68   eligibility: restricted (1), attribute (4), lower (32), upper (32)
///   bits 69-92  the opening day, in days since 1970
///   bits 93-252 the challenge
library Scope {
    uint256 private constant DAY_OFFSET = 69;
    uint256 private constant CHALLENGE_OFFSET = 93;
    uint256 private constant MISSING = type(uint32).max;

    /// @dev 0 admits everyone. Anything else must be a range of real values.
    function isValidEligibility(uint256 eligibility) internal pure returns (bool) {
        if (eligibility == 0) return true;
        uint256 lower = uint32(eligibility >> 5);
        uint256 upper = eligibility >> 37;
        return eligibility & 1 == 1 && lower <= upper && upper < MISSING;
    }

    /// @param digest A hash of all that makes the survey what it is; its top 160 bits are used.
    /// @param eligibility Must be valid.
    function build(bytes32 digest, uint256 timestamp, uint256 eligibility)
        internal
        pure
        returns (uint256)
    {
        uint256 challenge = uint160(bytes20(digest));
        uint256 day = uint24(timestamp / 1 days);
        return challenge << CHALLENGE_OFFSET | day << DAY_OFFSET | eligibility;
    }
}
