// SPDX-License-Identifier: GPL-3.0-only
// solhint-disable-next-line one-contract-per-file
pragma solidity 0.8.39;

import {Question} from "../libraries/Question.sol";

/// @dev The window mechanism's parameters for one self-reported answer. 0 is an unused slot.
///
///   bits 0-23   threshold
///   bits 24-30  last: the number of values, less one
///   bits 31-37  spread: the window's width, less one
///   bit 38      whether it depends on the last independent slot, a yes/no for "stated"
type Slot is uint256;

/// @dev Six slots, the first in the lowest bits.
type SlotWord is uint256;

using SlotLibrary for Slot global;
using SlotWordLibrary for SlotWord global;

uint256 constant SIGNED_SLOTS = 4;
uint256 constant SLOT_WORDS = 8;
uint256 constant SLOTS_A_WORD = 6;
uint256 constant SLOT_BITS = 39;

/// @title Reads and validates a slot
library SlotLibrary {
    uint256 private constant LAST_OFFSET = 24;
    uint256 private constant SPREAD_OFFSET = 31;
    uint256 private constant DEPENDENT = 1 << 38;
    uint256 private constant SEVEN_BITS = 0x7f;

    // Where a question word has the same things; see Question.sol.
    uint256 private constant QUESTION_IS_WINDOW = 1;
    uint256 private constant QUESTION_BUCKETS_OFFSET = 9;
    uint256 private constant QUESTION_THRESHOLD_OFFSET = 81;
    uint256 private constant QUESTION_WIDTH_OFFSET = 105;

    function isUsed(Slot self) internal pure returns (bool) {
        return Slot.unwrap(self) != 0;
    }

    /// @dev Such a slot has a finite epsilon, and at most 255 different answers.
    function isValid(Slot self) internal pure returns (bool) {
        return _threshold(self) != 0 && _last(self) != 0 && _spread(self) <= _last(self);
    }

    function isDependent(Slot self) internal pure returns (bool) {
        return Slot.unwrap(self) & DEPENDENT != 0;
    }

    function isYesOrNo(Slot self) internal pure returns (bool) {
        return _last(self) == 1;
    }

    /// @dev A question word with the same mechanism, so that the same code serves both kinds.
    function asQuestion(Slot self) internal pure returns (Question) {
        return Question.wrap(
            QUESTION_IS_WINDOW | (_last(self) + 1) << QUESTION_BUCKETS_OFFSET
                | _threshold(self) << QUESTION_THRESHOLD_OFFSET
                | (_spread(self) + 1) << QUESTION_WIDTH_OFFSET
        );
    }

    function _threshold(Slot self) private pure returns (uint256) {
        return uint24(Slot.unwrap(self));
    }

    function _last(Slot self) private pure returns (uint256) {
        return (Slot.unwrap(self) >> LAST_OFFSET) & SEVEN_BITS;
    }

    function _spread(Slot self) private pure returns (uint256) {
        return (Slot.unwrap(self) >> SPREAD_OFFSET) & SEVEN_BITS;
    }
}

/// @title Takes slots out of a word
library SlotWordLibrary {
    uint256 private constant SLOT_MASK = (1 << SLOT_BITS) - 1;

    /// @param place From 0 to 5.
    function at(SlotWord self, uint256 place) internal pure returns (Slot) {
        unchecked {
            return Slot.wrap((SlotWord.unwrap(self) >> (SLOT_BITS * place)) & SLOT_MASK);
        }
    }

    /// @dev Whether any bit is set above the six slots. The circuit has no witness for such a word.
    function overflows(SlotWord self) internal pure returns (bool) {
        return SlotWord.unwrap(self) >> (SLOT_BITS * SLOTS_A_WORD) != 0;
    }
}
