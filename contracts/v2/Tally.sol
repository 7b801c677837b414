// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Asked, AskedLibrary} from "./Asked.sol";
import {IQuestionnaires} from "./IQuestionnaires.sol";
import {SIGNED_SLOTS} from "./Slot.sol";

/// @dev A survey's counts of noisy answers. A slot's size is how many different answers it has, or
/// 0 if it is unused. Sizes take a byte each, in the places that the slots' answers have in a response.
/// @param words Counters of three bytes, ten to a word, the first highest. Each slot's follow
/// straight on from the last one's, so small slots share a word. A survey has fewer than 2^24
/// responses, so no counter spills into the next.
struct Counts {
    uint16 counterCount;
    uint32 signedSizes;
    uint192 earlierSizes;
    uint192 laterSizes;
    mapping(uint256 place => uint256) words;
}

/// @dev What one transaction adds to a survey's `Counts`, gathered in memory.
/// @param counters Back to back, with a spare word after them for `add` to load.
struct Tally {
    uint256 signedSizes;
    uint256 earlierSizes;
    uint256 laterSizes;
    bytes counters;
}

using TallyLibrary for Counts global;
using TallyLibrary for Tally global;

/// @title Adds up a batch's answers, so that each storage word is written once
/// @dev 52 slots have at most 13,260 counters, so nothing that is unchecked here overflows.
library TallyLibrary {
    uint256 private constant COUNTER_BYTES = 3;
    uint256 private constant COUNTERS_A_WORD = 10;
    uint256 private constant BYTES_A_WORD = 30;
    uint256 private constant SPARE_BITS = 16;
    /// @dev Added to a word that starts at a counter, it raises that counter by one.
    uint256 private constant ONE_MORE = 1 << 232;
    uint256 private constant REPORTS_A_WORD = 24;

    function layOut(Counts storage self, Asked memory asked) internal {
        // slither-disable-next-line uninitialized-local
        uint256[3] memory sizes;
        uint256 total = 0;
        unchecked {
            for (uint256 slot = 0; slot < AskedLibrary.SLOTS; ++slot) {
                uint256 size = asked.answerCount(slot);
                total += size;
                if (slot < SIGNED_SLOTS) {
                    sizes[0] |= size << (8 * slot);
                } else {
                    uint256 place = slot - SIGNED_SLOTS;
                    sizes[1 + place / REPORTS_A_WORD] |= size << (8 * (place % REPORTS_A_WORD));
                }
            }
        }
        (self.counterCount, self.signedSizes) = (uint16(total), uint32(sizes[0]));
        (self.earlierSizes, self.laterSizes) = (uint192(sizes[1]), uint192(sizes[2]));
    }

    function newTally(Counts storage self) internal view returns (Tally memory tally) {
        (tally.signedSizes, tally.earlierSizes) = (self.signedSizes, self.earlierSizes);
        // Slots in use have no gaps, so a short survey needn't read the second word.
        if (tally.earlierSizes >> (8 * (REPORTS_A_WORD - 1)) != 0) tally.laterSizes = self.laterSizes;
        unchecked {
            tally.counters = new bytes(self.counterCount * COUNTER_BYTES + 32);
        }
    }

    /// @dev Only for a response whose proof holds. That keeps each answer below its slot's size.
    function add(Tally memory self, IQuestionnaires.Response calldata response) internal pure {
        bytes memory counters = self.counters;
        uint256 next;
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            next := add(counters, 32)
        }
        next = _addRun(next, self.signedSizes, response.answers);
        next = _addRun(next, self.earlierSizes, response.reports[0]);
        _addRun(next, self.laterSizes, response.reports[1]);
    }

    function addTo(Tally memory self, Counts storage counts) internal {
        (bytes memory counters, uint256 counterCount) = (self.counters, counts.counterCount);
        unchecked {
            for (uint256 place = 0; place * COUNTERS_A_WORD < counterCount; ++place) {
                uint256 change;
                // slither-disable-next-line assembly
                assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
                    change := shr(SPARE_BITS, mload(add(add(counters, 32), mul(BYTES_A_WORD, place))))
                }
                if (change != 0) counts.words[place] += change;
            }
        }
    }

    /// @param slot Below 52.
    function histogram(Counts storage self, Asked memory asked, uint256 slot)
        internal
        view
        returns (uint32[] memory counts)
    {
        counts = new uint32[](asked.answerCount(slot));
        unchecked {
            uint256 counter = 0;
            for (uint256 earlier = 0; earlier < slot; ++earlier) {
                counter += asked.answerCount(earlier);
            }
            for (uint256 answer = 0; answer < counts.length; ++answer) {
                uint256 below = COUNTERS_A_WORD - 1 - (counter % COUNTERS_A_WORD);
                counts[answer] = uint24(self.words[counter / COUNTERS_A_WORD] >> (8 * COUNTER_BYTES * below));
                ++counter;
            }
        }
    }

    /// @dev Counts a byte of `answers` for each byte of `sizes`, from the lowest.
    /// @param next The address in memory of the first slot's first counter.
    /// @return The address after the last slot's counters.
    function _addRun(uint256 next, uint256 sizes, uint256 answers) private pure returns (uint256) {
        // It runs 52 times for each response of a batch.
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            for {} sizes { sizes := shr(8, sizes) } {
                let counter := add(next, mul(COUNTER_BYTES, and(answers, 0xff)))
                mstore(counter, add(mload(counter), ONE_MORE))
                next := add(next, mul(COUNTER_BYTES, and(sizes, 0xff)))
                answers := shr(8, answers)
            }
        }
        return next;
    }
}
