// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

/// @dev A survey's counts of noisy answers: for each of four questions, 256 counters of 32 bits,
/// eight to a word. A survey has fewer than 2^24 responses, so no counter spills into the next.
struct Histograms {
    uint256[128] words;
}

using HistogramsLibrary for Histograms global;

library HistogramsLibrary {
    /// @param answers A byte for each question, the first in the lowest.
    /// @param questionCount At most 4.
    function add(Histograms storage self, uint256 answers, uint256 questionCount) internal {
        // Slots are below 4 and answers below 256, so nothing here comes near overflowing.
        unchecked {
            for (uint256 slot = 0; slot < questionCount; ++slot) {
                uint256 answer = uint8(answers >> (8 * slot));
                self.words[32 * slot + answer / 8] += 1 << (32 * (answer % 8));
            }
        }
    }

    function read(Histograms storage self, uint256 slot, uint256 answerCount)
        internal
        view
        returns (uint32[] memory counts)
    {
        counts = new uint32[](answerCount);
        for (uint256 answer = 0; answer < answerCount; ++answer) {
            counts[answer] = uint32(self.words[32 * slot + answer / 8] >> (32 * (answer % 8)));
        }
    }
}
