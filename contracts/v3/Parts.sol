// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {SIGNED_SLOTS, SLOT_WORDS, SlotWord} from "../v2/Slot.sol";
import {Point} from "./BabyJubjub.sol";
import {ISealedSurveys} from "./ISealedSurveys.sol";
import {PART_SHARED_SIGNALS} from "./ISealedVerifiers.sol";
import {Layout, MAX_PARTS} from "./Layout.sol";
import {SignedWord} from "./SignedWord.sol";

/// @dev What the contract keeps of a survey's parts.
/// @param combined The batch verifier's point for each part's shared signals, which never change.
/// @param commitments Each part has a sum of its own. With one for all, totals could move between parts.
/// @param totals Each part's words of counters, once the survey is revealed.
struct Parts {
    Layout sizes;
    uint40 revealedAt;
    uint64 postings;
    uint256[2][MAX_PARTS] combined;
    Point[MAX_PARTS] commitments;
    uint256[][MAX_PARTS] totals;
}

/// @title Stores what a survey asks, and finds each part's share of that
library PartsLibrary {
    uint256 private constant FIRST_SIGNED_WORD = 3;
    uint256 private constant FURTHER_RANGES = FIRST_SIGNED_WORD + SIGNED_SLOTS;
    uint256 private constant FIRST_SLOT_WORD = FURTHER_RANGES + 1;
    uint256 private constant PART_NUMBER = FIRST_SLOT_WORD + SLOT_WORDS;
    uint256 private constant FIRST_KEY_WORD = PART_NUMBER + 1;
    uint256 private constant KEY_WORDS = 4;
    uint256 private constant RANGE_BITS = 69;

    /// @dev For valid terms.
    function store(ISealedSurveys.Survey storage survey, ISealedSurveys.Terms calldata terms) internal {
        for (uint256 i = 0; i < SIGNED_SLOTS; ++i) {
            if (terms.signedWords[i].isUsed()) survey.signedWords[i] = terms.signedWords[i];
        }
        survey.furtherRanges = terms.eligibility[2] << RANGE_BITS | terms.eligibility[1];
        for (uint256 i = 0; i < MAX_PARTS * SLOT_WORDS; ++i) {
            if (SlotWord.unwrap(terms.slots[i]) != 0) survey.slots[i] = terms.slots[i];
        }
        for (uint256 i = 0; i < KEY_WORDS; ++i) {
            survey.trusteeKeys[i] = terms.acceptances[i / 2].key[i % 2];
        }
    }

    /// @dev One part's shared public signals, in the verifiers' order. The contract supplies the
    /// part's number, so a proof can't be moved to another part.
    function signalsOf(ISealedSurveys.Survey storage survey, uint256 part)
        internal
        view
        returns (uint256[PART_SHARED_SIGNALS] memory signals)
    {
        (signals[0], signals[1], signals[2]) = (survey.issuerKeyHash, survey.statusRoot, survey.scope);
        (signals[FURTHER_RANGES], signals[PART_NUMBER]) = (survey.furtherRanges, part);
        SlotWord[SLOT_WORDS] memory slots = slotsOf(survey, part);
        unchecked {
            for (uint256 i = 0; part == 0 && i < SIGNED_SLOTS; ++i) {
                signals[FIRST_SIGNED_WORD + i] = SignedWord.unwrap(survey.signedWords[i]);
            }
            for (uint256 i = 0; i < SLOT_WORDS; ++i) {
                signals[FIRST_SLOT_WORD + i] = SlotWord.unwrap(slots[i]);
            }
            for (uint256 i = 0; i < KEY_WORDS; ++i) {
                signals[FIRST_KEY_WORD + i] = survey.trusteeKeys[i];
            }
        }
    }

    function slotsOf(ISealedSurveys.Survey storage survey, uint256 part)
        internal
        view
        returns (SlotWord[SLOT_WORDS] memory words)
    {
        unchecked {
            for (uint256 i = 0; i < SLOT_WORDS; ++i) {
                words[i] = survey.slots[part * SLOT_WORDS + i];
                // Slots in use have no gaps, so the rest needn't be read.
                if (SlotWord.unwrap(words[i]) == 0) break;
            }
        }
    }
}
