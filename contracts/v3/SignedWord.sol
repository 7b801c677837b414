// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

/// @dev How a sealed survey reads one signed attribute. 0 is an unused word.
///
///   bit 0       it is a question: word i's bucket is the value of the first part's slot i
///   bit 1       it is a group: its bucket is a label, which both trustees see with no noise
///   bits 2, 3   range, missing bucket
///   bits 4-7    attribute
///   bits 8-15   buckets
///   bits 16-47  lower
///   bits 48-79  step
type SignedWord is uint256;

using SignedWordLibrary for SignedWord global;

/// @title Reads and validates signed words
library SignedWordLibrary {
    uint256 private constant QUESTION = 1 << 0;
    uint256 private constant GROUP = 1 << 1;
    uint256 private constant RANGE = 1 << 2;
    uint256 private constant MISSING_BUCKET = 1 << 3;
    uint256 private constant MISSING = type(uint32).max;

    function isUsed(SignedWord self) internal pure returns (bool) {
        return SignedWord.unwrap(self) != 0;
    }

    function isQuestion(SignedWord self) internal pure returns (bool) {
        return SignedWord.unwrap(self) & QUESTION != 0;
    }

    function isGroup(SignedWord self) internal pure returns (bool) {
        return SignedWord.unwrap(self) & GROUP != 0;
    }

    function hasMissingBucket(SignedWord self) internal pure returns (bool) {
        return SignedWord.unwrap(self) & MISSING_BUCKET != 0;
    }

    function buckets(SignedWord self) internal pure returns (uint256) {
        return uint8(SignedWord.unwrap(self) >> 8);
    }

    /// @dev Whether the word meets the circuit's preconditions. One that is only a group shuts
    /// nobody out, because a missing value is a group of its own.
    function isValid(SignedWord self) internal pure returns (bool) {
        uint256 word = SignedWord.unwrap(self);
        uint256 lower = uint32(word >> 16);
        uint256 step = word >> 48;
        uint256 fewest = hasMissingBucket(self) ? 3 : 2;

        if (!isQuestion(self) && !(isGroup(self) && hasMissingBucket(self))) return false;
        if (step == 0 || step > MISSING || lower == MISSING) return false;
        if (word & RANGE != 0) return buckets(self) == fewest && lower + step <= MISSING;
        return buckets(self) >= fewest;
    }
}
