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

    uint256 internal constant REPORTED_SLOTS = SLOT_WORDS * SLOTS_A_WORD;

    /// @dev Reverts unless the terms meet the circuit's preconditions, with no gaps.
    function validate(IQuestionnaires.Terms calldata terms) internal pure {
        if (!terms.questions[0].isUsed() && !terms.slots[0].at(0).isUsed()) {
            revert IQuestionnaires.NoQuestions();
        }
        _validateRanges(terms.eligibility);
        _validateQuestions(terms.questions);
        _validateSlots(terms.slots);
    }

    /// @dev For valid terms. It writes no word that stays zero.
    function store(IQuestionnaires.Survey storage survey, IQuestionnaires.Terms calldata terms) internal {
        for (uint256 i = 0; i < SIGNED_SLOTS && terms.questions[i].isUsed(); ++i) {
            survey.questions[i] = terms.questions[i];
        }
        if (terms.eligibility[1] != 0) {
            survey.furtherRanges = terms.eligibility[2] << RANGE_BITS | terms.eligibility[1];
            survey.hasFurtherRanges = true;
        }
        uint8 words = 0;
        for (; words < SLOT_WORDS && terms.slots[words].at(0).isUsed(); ++words) {
            survey.slots[words] = terms.slots[words];
        }
        survey.slotWordCount = words;
    }

    function load(IQuestionnaires.Survey storage survey) internal view returns (Asked memory asked) {
        uint256[SHARED_SIGNALS] memory signals = asked.signals;
        (signals[0], signals[1], signals[2]) = (survey.issuerKeyHash, survey.statusRoot, survey.scope);
        unchecked {
            for (uint256 i = 0; i < SIGNED_SLOTS; ++i) {
                Question question = survey.questions[i];
                if (!question.isUsed()) break;
                signals[FIRST_QUESTION + i] = Question.unwrap(question);
            }
            if (survey.hasFurtherRanges) signals[FURTHER_RANGES] = survey.furtherRanges;
            uint256 words = survey.slotWordCount;
            for (uint256 i = 0; i < words; ++i) {
                signals[FIRST_SLOT_WORD + i] = SlotWord.unwrap(survey.slots[i]);
            }
        }
    }

    /// @param place From 0 to 3.
    function signed(Asked memory self, uint256 place) internal pure returns (Question) {
        unchecked {
            return Question.wrap(self.signals[FIRST_QUESTION + place]);
        }
    }

    /// @param place From 0 to 47.
    function reported(Asked memory self, uint256 place) internal pure returns (Slot) {
        unchecked {
            return SlotWord.wrap(self.signals[FIRST_SLOT_WORD + place / SLOTS_A_WORD])
                .at(place % SLOTS_A_WORD);
        }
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
