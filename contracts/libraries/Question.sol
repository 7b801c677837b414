// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

/// @dev All that the circuit needs to know of a question. 0 is an unused slot.
///
///   bits 0-4    window, laplace, range, missing bucket, same answer
///   bits 5-8    attribute
///   bits 9-16   buckets
///   bits 17-48  lower
///   bits 49-80  step
///   bits 81-248 seven parameters of 24 bits
type Question is uint256;

using QuestionLibrary for Question global;

/// @title Reads and validates question words
library QuestionLibrary {
    uint256 private constant WINDOW = 1 << 0;
    uint256 private constant LAPLACE = 1 << 1;
    uint256 private constant RANGE = 1 << 2;
    uint256 private constant MISSING_BUCKET = 1 << 3;
    uint256 private constant PARAMETERS_OFFSET = 81;
    uint256 private constant PARAMETER_BITS = 24;

    uint256 private constant MAX_BUCKETS = 128;
    uint256 private constant MISSING = type(uint32).max;

    /// @dev A coin's bias is its threshold over this.
    uint256 internal constant COIN_SCALE = 1 << PARAMETER_BITS;

    function isUsed(Question self) internal pure returns (bool) {
        return Question.unwrap(self) != 0;
    }

    function isWindow(Question self) internal pure returns (bool) {
        return Question.unwrap(self) & (WINDOW | LAPLACE) == WINDOW;
    }

    function buckets(Question self) internal pure returns (uint256) {
        return uint8(Question.unwrap(self) >> 9);
    }

    /// @dev Only for a window question.
    function threshold(Question self) internal pure returns (uint256) {
        return uint24(_parameters(self));
    }

    /// @dev Only for a window question. Any bit set above the width makes it too large to be valid.
    function width(Question self) internal pure returns (uint256) {
        return _parameters(self) >> PARAMETER_BITS;
    }

    /// @dev How many different answers a valid question has.
    function answerCount(Question self) internal pure returns (uint256) {
        return isWindow(self) ? buckets(self) + width(self) - 1 : buckets(self);
    }

    /// @dev Whether the word meets the circuit's preconditions. Such a word has a finite epsilon,
    /// and can be answered with every value that isn't missing.
    function isValid(Question self) internal pure returns (bool) {
        return _hasValidBuckets(self) && (isWindow(self) ? _isValidWindow(self) : _isValidLaplace(self));
    }

    function _hasValidBuckets(Question self) private pure returns (bool) {
        uint256 word = Question.unwrap(self);
        uint256 lower = uint32(word >> 17);
        uint256 step = uint32(word >> 49);
        uint256 fewest = word & MISSING_BUCKET == 0 ? 2 : 3;

        if (step == 0 || lower == MISSING) return false;
        if (word & RANGE != 0) return buckets(self) == fewest && lower + step <= MISSING;
        return buckets(self) >= fewest && buckets(self) <= MAX_BUCKETS;
    }

    function _isValidWindow(Question self) private pure returns (bool) {
        // "Not stated" has no neighbours for a wider window to spread over.
        uint256 widest = Question.unwrap(self) & MISSING_BUCKET == 0 ? buckets(self) : 1;
        return threshold(self) != 0 && width(self) != 0 && width(self) <= widest;
    }

    function _isValidLaplace(Question self) private pure returns (bool) {
        if (Question.unwrap(self) & (WINDOW | LAPLACE | MISSING_BUCKET) != LAPLACE) return false;
        uint256 count = buckets(self);
        if (count & (count - 1) != 0) return false;

        uint256 thresholds = _parameters(self);
        for (; count > 1; count >>= 1) {
            if (uint24(thresholds) > COIN_SCALE / 2) return false;
            thresholds >>= PARAMETER_BITS;
        }
        return thresholds == 0;
    }

    function _parameters(Question self) private pure returns (uint256) {
        return Question.unwrap(self) >> PARAMETERS_OFFSET;
    }
}
