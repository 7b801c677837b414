// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Question} from "./Question.sol";

/// @dev A survey's counts of noisy answers: counters of 32 bits, eight to a word. Each question's
/// follow straight on from the last one's, so that small questions share a storage slot.
/// A survey has fewer than 2^24 responses, so no counter spills into the next.
struct Histograms {
    uint256[128] words;
}

using HistogramsLibrary for Histograms global;

library HistogramsLibrary {
    /// @dev For each used question, from the lowest bits, 16 bits: its first counter, plus one.
    function startsOf(Question[4] storage questions) internal view returns (uint256 starts) {
        // Four questions have at most 1,020 answers between them.
        unchecked {
            uint256 next = 1;
            for (uint256 slot = 0; slot < 4; ++slot) {
                Question question = questions[slot];
                if (!question.isUsed()) break;
                starts |= next << (16 * slot);
                next += question.answerCount();
            }
        }
    }

    /// @param answers A byte for each question, the first in the lowest.
    function add(Histograms storage self, uint256 answers, uint256 starts) internal {
        // Runs four times for each response of a batch; in Solidity it costs twice as much.
        // A counter's number is at most 765 + 255, so it stays inside `words`.
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            for {} starts { starts := shr(16, starts) } {
                let counter := add(sub(and(starts, 0xffff), 1), and(answers, 0xff))
                let word := add(self.slot, shr(3, counter))
                // The constant 1 is the value, not the shift.
                // slither-disable-next-line incorrect-shift
                sstore(word, add(sload(word), shl(shl(5, and(counter, 7)), 1)))
                answers := shr(8, answers)
            }
        }
    }

    function read(Histograms storage self, Question[4] storage questions, uint256 slot)
        internal
        view
        returns (uint32[] memory counts)
    {
        uint256 first = uint16(startsOf(questions) >> (16 * slot)) - 1;
        counts = new uint32[](questions[slot].answerCount());
        for (uint256 answer = 0; answer < counts.length; ++answer) {
            uint256 counter = first + answer;
            counts[answer] = uint32(self.words[counter / 8] >> (32 * (counter % 8)));
        }
    }
}
