// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Question} from "../libraries/Question.sol";
import {Slot} from "../v2/Slot.sol";
import {BabyJubjub, Point} from "./BabyJubjub.sol";
import {GENERATORS} from "./Generators.sol";
import {MAX_COUNTER_WORDS} from "./Layout.sol";

/// @title A part's counters, and the commitment to them
/// @dev A slot has a counter for each of its answers but 0, straight after those of the slot
/// before. Counters take 20 bits, twelve to a word, the first lowest.
library Counters {
    uint256 internal constant BITS = 20;
    uint256 internal constant A_WORD = 12;
    uint256 internal constant MOST_IN_A_PART = A_WORD * MAX_COUNTER_WORDS;
    uint256 internal constant MOST_IN_A_SLOT = 63;
    /// @dev With more, a counter could spill into the next.
    uint256 internal constant MOST_RESPONSES = (1 << BITS) - 1;

    /// @dev How many counters a slot has, which is 0 if it is unused.
    function countIn(Slot slot) internal pure returns (uint256) {
        Question question = slot.asQuestion();
        return question.answerCount() - 1;
    }

    function valueAt(uint256[] memory words, uint256 counter) internal pure returns (uint256) {
        unchecked {
            return (words[counter / A_WORD] >> (BITS * (counter % A_WORD))) & MOST_RESPONSES;
        }
    }

    /// @dev Whether sum(words[i] * G[i]) + blinding * H is the commitment. A word must fit its
    /// twelve counters, because that word plus the subgroup's order would give the same point.
    function open(Point memory commitment, uint256[] memory words, uint256 blinding) internal pure returns (bool) {
        if (blinding >= BabyJubjub.SUBGROUP_ORDER) return false;
        uint256[] memory scalars = new uint256[](words.length + 1);
        scalars[0] = blinding;
        for (uint256 i = 0; i < words.length; ++i) {
            if (words[i] >> (BITS * A_WORD) != 0) return false;
            scalars[i + 1] = words[i];
        }
        return BabyJubjub.linearCombination(abi.decode(GENERATORS, (uint256[2][22])), scalars).equals(commitment);
    }
}
