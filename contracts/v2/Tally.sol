// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Question} from "../libraries/Question.sol";
import {Asked, AskedLibrary} from "./Asked.sol";
import {IQuestionnaires} from "./IQuestionnaires.sol";
import {SIGNED_SLOTS, Slot} from "./Slot.sol";

/// @dev A survey's counts of noisy answers: counters of three bytes, ten to a word, the first
/// highest. Each slot's follow straight on from the last one's, so small slots share a word.
/// A survey has fewer than 2^24 responses, so no counter spills into the next.
struct Counts {
    mapping(uint256 place => uint256) words;
}

/// @dev What one transaction adds to a survey's counts, gathered in memory.
/// @param starts For each slot in use, signed ones first, the number of its first counter.
/// @param counters Back to back, with a spare word after them for `add` to load.
struct Tally {
    uint256 signedCount;
    uint256 usedCount;
    uint256[] starts;
    uint256 counterCount;
    bytes counters;
}

using TallyLibrary for Tally global;

/// @title Adds up a batch's answers, so that each storage word is written once
library TallyLibrary {
    uint256 private constant COUNTER_BYTES = 3;
    uint256 private constant COUNTERS_A_WORD = 10;
    uint256 private constant BYTES_A_WORD = 30;
    uint256 private constant SPARE_BITS = 16;
    /// @dev Added to a word that starts at a counter, it raises that counter by one.
    uint256 private constant ONE_MORE = 0x010000000000000000000000000000000000000000000000000000000000;
    uint256 private constant REPORTS_A_WORD = 24;

    /// @dev An empty one. 52 slots have at most 13,260 counters, so nothing here overflows.
    function start(Asked memory asked) internal pure returns (Tally memory tally) {
        uint256[] memory starts = new uint256[](SIGNED_SLOTS + AskedLibrary.REPORTED_SLOTS);
        uint256 used = 0;
        uint256 next = 0;
        unchecked {
            for (; used < SIGNED_SLOTS; ++used) {
                Question question = asked.signed(used);
                if (!question.isUsed()) break;
                starts[used] = next;
                next += question.answerCount();
            }
            tally.signedCount = used;
            for (uint256 i = 0; i < AskedLibrary.REPORTED_SLOTS; ++i) {
                Slot slot = asked.reported(i);
                if (!slot.isUsed()) break;
                starts[used++] = next;
                next += slot.answerCount();
            }
            tally.counters = new bytes(next * COUNTER_BYTES + 32);
        }
        (tally.usedCount, tally.starts, tally.counterCount) = (used, starts, next);
    }

    /// @dev Only for a response whose proof holds. That keeps each answer within its slot's counters.
    function add(Tally memory self, IQuestionnaires.Response calldata response) internal pure {
        (uint256 signedCount, uint256 end) = (self.signedCount, self.usedCount);
        _addRun(self, 0, signedCount, response.answers);
        unchecked {
            uint256 middle = signedCount + REPORTS_A_WORD;
            if (signedCount < end) _addRun(self, signedCount, middle < end ? middle : end, response.reports[0]);
            if (middle < end) _addRun(self, middle, end, response.reports[1]);
        }
    }

    function addTo(Tally memory self, Counts storage counts) internal {
        bytes memory counters = self.counters;
        unchecked {
            for (uint256 place = 0; place * COUNTERS_A_WORD < self.counterCount; ++place) {
                uint256 change;
                // slither-disable-next-line assembly
                assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
                    change := shr(SPARE_BITS, mload(add(add(counters, 32), mul(BYTES_A_WORD, place))))
                }
                if (change != 0) counts.words[place] += change;
            }
        }
    }

    /// @param slot One that is in use: 0 to 3 for a signed one, 4 to 51 for a self-reported one.
    function read(Tally memory self, Counts storage counts, uint256 slot, uint256 answerCount)
        internal
        view
        returns (uint32[] memory histogram)
    {
        uint256 first = self.starts[slot < SIGNED_SLOTS ? slot : self.signedCount + slot - SIGNED_SLOTS];
        histogram = new uint32[](answerCount);
        for (uint256 answer = 0; answer < answerCount; ++answer) {
            uint256 counter = first + answer;
            uint256 below = COUNTERS_A_WORD - 1 - (counter % COUNTERS_A_WORD);
            histogram[answer] = uint24(counts.words[counter / COUNTERS_A_WORD] >> (8 * COUNTER_BYTES * below));
        }
    }

    /// @dev Counts a byte of `answers`, from the lowest, for each of `starts[first:end]`.
    function _addRun(Tally memory self, uint256 first, uint256 end, uint256 answers) private pure {
        (uint256[] memory starts, bytes memory counters) = (self.starts, self.counters);
        // It runs 52 times for each response of a batch.
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            counters := add(counters, 32)
            end := add(add(starts, 32), shl(5, end))
            for { let at := add(add(starts, 32), shl(5, first)) } lt(at, end) { at := add(at, 32) } {
                let counter := add(counters, mul(COUNTER_BYTES, add(mload(at), and(answers, 0xff))))
                mstore(counter, add(mload(counter), ONE_MORE))
                answers := shr(8, answers)
            }
        }
    }
}
