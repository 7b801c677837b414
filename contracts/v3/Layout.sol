// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

/// @dev What each response to a survey sends. It has a byte for each part, the first lowest, and 0
/// where there is no part.
///
///   bits 0-6  how many words the part's counters take
///   bit 7     whether it has labels, as the first part of a survey with groups does
///
/// A part's words are its proof (8), its commitment (2), the y of its ephemeral point, its sealed
/// blinding (2), perhaps its sealed labels (2), and its sealed counters.
type Layout is uint32;

using LayoutLibrary for Layout global;

uint256 constant MAX_PARTS = 4;
uint256 constant PROOF_WORDS = 8;
/// @dev Those after the proof that every part has.
uint256 constant FIXED_WORDS = 5;
uint256 constant LABEL_WORDS = 2;
uint256 constant MAX_COUNTER_WORDS = 21;

/// @title Builds and reads a layout
library LayoutLibrary {
    uint256 private constant HAS_LABELS = 0x80;

    /// @param words From 1 to `MAX_COUNTER_WORDS`.
    function withPart(Layout self, uint256 part, uint256 words, bool hasLabels) internal pure returns (Layout) {
        return Layout.wrap(Layout.unwrap(self) | uint32((words | (hasLabels ? HAS_LABELS : 0)) << (8 * part)));
    }

    function partCount(Layout self) internal pure returns (uint256 count) {
        unchecked {
            while (_byte(self, count) != 0) ++count;
        }
    }

    function counterWords(Layout self, uint256 part) internal pure returns (uint256) {
        return _byte(self, part) & ~HAS_LABELS;
    }

    function labelWords(Layout self, uint256 part) internal pure returns (uint256) {
        return _byte(self, part) & HAS_LABELS == 0 ? 0 : LABEL_WORDS;
    }

    /// @dev Where a part starts among a response's words. After the last part, it is their number.
    function startOf(Layout self, uint256 part) internal pure returns (uint256 start) {
        unchecked {
            for (uint256 earlier = 0; earlier < part; ++earlier) {
                start += PROOF_WORDS + FIXED_WORDS + labelWords(self, earlier) + counterWords(self, earlier);
            }
        }
    }

    function responseWords(Layout self) internal pure returns (uint256) {
        return startOf(self, partCount(self));
    }

    function _byte(Layout self, uint256 part) private pure returns (uint256) {
        unchecked {
            return uint8(Layout.unwrap(self) >> (8 * part));
        }
    }
}
