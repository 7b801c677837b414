// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Question} from "../libraries/Question.sol";
import {Scope} from "../libraries/Scope.sol";
import {SHARED_SIGNALS} from "./IQuestionnaireVerifiers.sol";
import {IQuestionnaires} from "./IQuestionnaires.sol";
import {SIGNED_SLOTS, Slot, SLOT_WORDS, SLOTS_A_WORD, SlotWord} from "./Slot.sol";

/// @dev What a survey asks, and of whom: its shared public signals, in the verifiers' order.
struct Asked {
    uint256[SHARED_SIGNALS] signals;
}

using AskedLibrary for Asked global;

/// @title Validates, stores and loads what a survey asks
library AskedLibrary {
    uint256 private constant FIRST_QUESTION = 3;
    uint256 private constant FURTHER_RANGES = FIRST_QUESTION + SIGNED_SLOTS;
    uint256 private constant FIRST_SLOT_WORD = FURTHER_RANGES + 1;
    uint256 private constant RANGE_BITS = 69;
    uint256 private constant REPORTED_SLOTS = SLOT_WORDS * SLOTS_A_WORD;

    uint256 internal constant SLOTS = SIGNED_SLOTS + REPORTED_SLOTS;

    /// @dev Reverts unless the terms meet the circuit's preconditions, with no gaps.
    function validate(IQuestionnaires.Terms calldata terms) internal pure {
        if (!terms.questions[0].isUsed() && !terms.slots[0].at(0).isUsed()) {
            revert IQuestionnaires.NoQuestions();
        }
        _validateRanges(terms.eligibility);
        _validateQuestions(terms.questions);
        _validateSlots(terms.slots);
    }

    /// @dev For valid terms.
    function store(IQuestionnaires.Survey storage survey, IQuestionnaires.Terms calldata terms) internal {
        for (uint256 i = 0; i < SIGNED_SLOTS; ++i) {
            survey.questions[i] = terms.questions[i];
        }
        survey.furtherRanges = terms.eligibility[2] << RANGE_BITS | terms.eligibility[1];
        for (uint256 i = 0; i < SLOT_WORDS; ++i) {
            survey.slots[i] = terms.slots[i];
        }
    }

    function load(IQuestionnaires.Survey storage survey) internal view returns (Asked memory asked) {
        uint256[SHARED_SIGNALS] memory signals = asked.signals;
        (signals[0], signals[1], signals[2]) = (survey.issuerKeyHash, survey.statusRoot, survey.scope);
        signals[FURTHER_RANGES] = survey.furtherRanges;
        unchecked {
            for (uint256 i = 0; i < SIGNED_SLOTS; ++i) {
                signals[FIRST_QUESTION + i] = Question.unwrap(survey.questions[i]);
            }
            for (uint256 i = 0; i < SLOT_WORDS; ++i) {
                uint256 word = SlotWord.unwrap(survey.slots[i]);
                // Slots in use have no gaps, so the rest needn't be read.
                if (word == 0) break;
                signals[FIRST_SLOT_WORD + i] = word;
            }
        }
    }

    /// @dev A slot's mechanism, as a question word whichever its kind, or 0 if it is unused.
    /// @param slot 0 to 3 for a signed one, 4 to 51 for a self-reported one.
    function mechanism(Asked memory self, uint256 slot) internal pure returns (Question) {
        unchecked {
            if (slot < SIGNED_SLOTS) return Question.wrap(self.signals[FIRST_QUESTION + slot]);
            uint256 place = slot - SIGNED_SLOTS;
            SlotWord word = SlotWord.wrap(self.signals[FIRST_SLOT_WORD + place / SLOTS_A_WORD]);
            Slot reported = word.at(place % SLOTS_A_WORD);
            return reported.isUsed() ? reported.asQuestion() : Question.wrap(0);
        }
    }

    /// @dev At most 255, and 0 for an unused slot.
    function answerCount(Asked memory self, uint256 slot) internal pure returns (uint256) {
        return mechanism(self, slot).answerCount();
    }

    function _validateRanges(uint256[3] calldata ranges) private pure {
        bool hasGap = false;
        for (uint256 i = 0; i < ranges.length; ++i) {
            uint256 range = ranges[i];
            if (range == 0) hasGap = true;
            else if (hasGap || !Scope.isValidEligibility(range)) revert IQuestionnaires.InvalidEligibility(range);
        }
    }

    function _validateQuestions(Question[SIGNED_SLOTS] calldata questions) private pure {
        bool hasGap = false;
        for (uint256 i = 0; i < SIGNED_SLOTS; ++i) {
            Question question = questions[i];
            if (!question.isUsed()) hasGap = true;
            else if (hasGap || !question.isValid()) revert IQuestionnaires.InvalidQuestion(i);
        }
    }

    function _validateSlots(SlotWord[SLOT_WORDS] calldata words) private pure {
        bool hasGap = false;
        // The circuit reads the value that a slot depends on as a bit.
        bool canDepend = false;
        for (uint256 i = 0; i < REPORTED_SLOTS; ++i) {
            SlotWord word = words[i / SLOTS_A_WORD];
            Slot slot = word.at(i % SLOTS_A_WORD);
            if (!slot.isDependent()) canDepend = slot.isYesOrNo();
            bool isAllowed = !hasGap && slot.isValid() && (canDepend || !slot.isDependent());
            if (word.overflows() || (slot.isUsed() && !isAllowed)) {
                revert IQuestionnaires.InvalidQuestion(SIGNED_SLOTS + i);
            }
            hasGap = !slot.isUsed();
        }
    }
}
