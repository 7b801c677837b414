// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";
import {MessageHashUtils} from "@openzeppelin/contracts/utils/cryptography/MessageHashUtils.sol";

import {Question} from "../libraries/Question.sol";
import {Scope} from "../libraries/Scope.sol";
import {Estimates} from "../v2/Estimates.sol";
import {IResults} from "../v2/IResults.sol";
import {SIGNED_SLOTS, Slot, SLOT_WORDS, SLOTS_A_WORD, SlotWord} from "../v2/Slot.sol";
import {BabyJubjub, Point} from "./BabyJubjub.sol";
import {Counters} from "./Counters.sol";
import {ISealedSurveys} from "./ISealedSurveys.sol";
import {ISealedVerifier, PART_SHARED_SIGNALS} from "./ISealedVerifiers.sol";
import {Layout, MAX_PARTS} from "./Layout.sol";
import {SealedClaims} from "./SealedClaims.sol";
import {SignedWord} from "./SignedWord.sol";

/// @title The checks and estimates of SealedSurveys that need no state
/// @dev They are a contract of their own only because one contract's code can't hold them all.
contract SealedRules {
    uint256 private constant SLOTS_A_PART = SLOT_WORDS * SLOTS_A_WORD;
    bytes32 private constant ACCEPTANCE_TAG = keccak256("vdp-chain acceptance");

    /// @notice Whether the verifier that snarkjs exports accepts one part of a response.
    /// @param response It must have as many words as `sizes` says.
    function verifyPart(
        ISealedVerifier verifier,
        uint256[PART_SHARED_SIGNALS] calldata shared,
        ISealedSurveys.Response calldata response,
        Layout sizes,
        uint256 part
    ) external view returns (bool) {
        return SealedClaims.verifyPart(verifier, shared, response, sizes, part);
    }

    /// @notice Reverts unless the terms' words meet the circuit's preconditions, with no gaps, and
    /// both trustees accepted them.
    /// @return sizes What each response must send, as the slots decide it.
    function checkTerms(ISealedSurveys.Terms calldata terms, address surveyor, bytes32 wordingHash)
        external
        view
        returns (Layout sizes)
    {
        if (!terms.slots[0].at(0).isUsed()) revert ISealedSurveys.NoQuestions();
        _checkRanges(terms.eligibility);
        (uint256 questions, bool hasGroups) = _checkSignedWords(terms.signedWords, terms.slots[0]);
        for (uint256 part = 0; part < MAX_PARTS; ++part) {
            uint256 counters = _checkPart(terms.slots, part, part == 0 ? questions : 0);
            if (counters == 0) continue;
            if (sizes.partCount() != part) revert ISealedSurveys.InvalidSlot(part, 0);
            if (counters > Counters.MOST_IN_A_PART) revert ISealedSurveys.TooManyCounters(part);
            uint256 words = (counters + Counters.A_WORD - 1) / Counters.A_WORD;
            sizes = sizes.withPart(part, words, part == 0 && hasGroups);
        }
        _checkAcceptances(terms, surveyor, wordingHash);
    }

    /// @notice Whether the totals open a part's sum of commitments, and could be the counts of this
    /// many responses to its slots.
    /// @param totals It must have as many words as the slots' counters take.
    function areTotalsOf(
        ISealedSurveys.Totals calldata totals,
        Point calldata commitment,
        SlotWord[SLOT_WORDS] calldata slots,
        uint256 responses
    ) external pure returns (bool) {
        uint256[] memory words = totals.words;
        uint256 counter = 0;
        // A sum of at most 63 counters of 20 bits can't overflow.
        unchecked {
            for (uint256 place = 0; place < SLOTS_A_PART; ++place) {
                Slot slot = slots[place / SLOTS_A_WORD].at(place % SLOTS_A_WORD);
                if (!slot.isUsed()) break;
                uint256 counted = 0;
                for (uint256 end = counter + Counters.countIn(slot); counter < end; ++counter) {
                    counted += Counters.valueAt(words, counter);
                }
                if (counted > responses) return false;
            }
        }
        return Counters.open(commitment, words, totals.blinding);
    }

    /// @notice Finds a slot among valid terms' words.
    /// @param slot As IResults numbers them: a signed question from 0, and any other from 4.
    /// @return window Its mechanism.
    /// @return part The part that has it.
    /// @return counter The number in that part of its first counter.
    function find(
        SignedWord[SIGNED_SLOTS] calldata signedWords,
        SlotWord[MAX_PARTS * SLOT_WORDS] calldata words,
        uint256 slot
    ) external pure returns (Question window, uint256 part, uint256 counter) {
        uint256 questions = 0;
        while (questions < SIGNED_SLOTS && signedWords[questions].isQuestion()) ++questions;
        if (slot >= questions && slot < SIGNED_SLOTS) revert IResults.UnknownQuestion(slot);

        uint256 toPass = slot < SIGNED_SLOTS ? slot : slot - SIGNED_SLOTS + questions;
        for (; part < MAX_PARTS; ++part) {
            counter = 0;
            for (uint256 place = 0; place < SLOTS_A_PART; ++place) {
                Slot each = _slotAt(words, part, place);
                if (!each.isUsed()) break;
                if (toPass == 0) return (each.asQuestion(), part, counter);
                --toPass;
                counter += Counters.countIn(each);
            }
        }
        revert IResults.UnknownQuestion(slot);
    }

    /// @notice A slot's counts, from its part's totals. Answer 0 has no counter, and takes the rest.
    function histogram(Question window, uint256[] calldata totals, uint256 firstCounter, uint32 responses)
        external
        pure
        returns (uint32[] memory counts)
    {
        uint256[] memory words = totals;
        counts = new uint32[](window.answerCount());
        counts[0] = responses;
        for (uint256 answer = 1; answer < counts.length; ++answer) {
            counts[answer] = uint32(Counters.valueAt(words, firstCounter + answer - 1));
            counts[0] -= counts[answer];
        }
    }

    /// @notice See IResults.shareOf. Only for a window of width 1 that has responses.
    function share(Question question, uint32[] calldata counts, uint256 bucket)
        external
        pure
        returns (IResults.Estimate memory)
    {
        return Estimates.share(question, counts, bucket);
    }

    /// @notice See IResults.meanOf. Only for a window that has responses.
    function mean(Question question, uint32[] calldata counts) external pure returns (IResults.Estimate memory) {
        return Estimates.mean(question, counts);
    }

    /// @dev Reverts unless both trustees signed for this surveyor, these terms and this wording,
    /// on the contract that asks. The wording names the tables, the least group and the folding rule.
    function _checkAcceptances(ISealedSurveys.Terms calldata terms, address surveyor, bytes32 wordingHash)
        private
        view
    {
        ISealedSurveys.Acceptance[2] calldata both = terms.acceptances;
        // A key and its negative share their y, and so give the same secret.
        if (both[0].trustee == both[1].trustee || both[0].key[1] == both[1].key[1]) {
            revert ISealedSurveys.OneTrustee();
        }
        bytes32 proposal = keccak256(
            bytes.concat(
                abi.encode(block.chainid, msg.sender, surveyor, terms.issuerId),
                abi.encode(terms.eligibility, terms.signedWords, terms.slots),
                abi.encode(wordingHash, both[0].trustee, both[1].trustee)
            )
        );
        _checkAcceptance(both[0], proposal, 0);
        _checkAcceptance(both[1], proposal, 1);
    }

    function _checkAcceptance(ISealedSurveys.Acceptance calldata acceptance, bytes32 proposal, uint256 place)
        private
        pure
    {
        // Only the identity and the point of order two have an x of 0.
        if (acceptance.key[0] == 0 || !BabyJubjub.isOnCurve(acceptance.key[0], acceptance.key[1])) {
            revert ISealedSurveys.InvalidTrusteeKey(place);
        }
        bytes32 digest = keccak256(abi.encode(ACCEPTANCE_TAG, proposal, place, acceptance.key));
        // slither-disable-next-line unused-return
        (address signer, ECDSA.RecoverError fault,) = ECDSA.tryRecover(
            MessageHashUtils.toEthSignedMessageHash(digest), acceptance.signature[0], acceptance.signature[1]
        );
        if (fault != ECDSA.RecoverError.NoError || signer != acceptance.trustee) {
            revert ISealedSurveys.InvalidAcceptance(place);
        }
    }

    function _checkRanges(uint256[3] calldata ranges) private pure {
        bool hasGap = false;
        for (uint256 i = 0; i < ranges.length; ++i) {
            uint256 range = ranges[i];
            if (range == 0) hasGap = true;
            else if (hasGap || !Scope.isValidEligibility(range)) revert ISealedSurveys.InvalidEligibility(range);
        }
    }

    /// @param slots The first part's first six.
    function _checkSignedWords(SignedWord[SIGNED_SLOTS] calldata words, SlotWord slots)
        private
        pure
        returns (uint256 questions, bool hasGroups)
    {
        bool hasGap = false;
        for (uint256 i = 0; i < SIGNED_SLOTS; ++i) {
            SignedWord word = words[i];
            if (!word.isUsed()) {
                hasGap = true;
                continue;
            }
            bool isAllowed = !word.isQuestion() || (questions == i && _fits(word, slots.at(i)));
            if (hasGap || !word.isValid() || !isAllowed) revert ISealedSurveys.InvalidSignedWord(i);
            if (word.isQuestion()) ++questions;
            hasGroups = hasGroups || word.isGroup();
        }
    }

    function _fits(SignedWord word, Slot slot) private pure returns (bool) {
        Question window = slot.asQuestion();
        // "Not stated" has no neighbours for a wider window to spread over.
        return window.buckets() == word.buckets() && (window.width() == 1 || !word.hasMissingBucket());
    }

    /// @param signed How many of its first slots are signed questions', on which none may depend.
    /// @return counters How many the part's slots take.
    function _checkPart(SlotWord[MAX_PARTS * SLOT_WORDS] calldata words, uint256 part, uint256 signed)
        private
        pure
        returns (uint256 counters)
    {
        bool hasGap = false;
        // The circuit reads the value that a slot depends on as a bit.
        bool canDepend = false;
        for (uint256 place = 0; place < SLOTS_A_PART; ++place) {
            Slot slot = _slotAt(words, part, place);
            if (!slot.isUsed()) {
                hasGap = true;
                continue;
            }
            if (!slot.isDependent()) canDepend = place >= signed && slot.isYesOrNo();
            uint256 count = Counters.countIn(slot);
            if (hasGap || !slot.isValid() || count > Counters.MOST_IN_A_SLOT || (slot.isDependent() && !canDepend)) {
                revert ISealedSurveys.InvalidSlot(part, place);
            }
            counters += count;
        }
    }

    /// @dev Reverts if the slot's word has bits beyond its six slots.
    function _slotAt(SlotWord[MAX_PARTS * SLOT_WORDS] calldata words, uint256 part, uint256 place)
        private
        pure
        returns (Slot)
    {
        unchecked {
            SlotWord word = words[part * SLOT_WORDS + place / SLOTS_A_WORD];
            if (word.overflows()) revert ISealedSurveys.InvalidSlot(part, place);
            return word.at(place % SLOTS_A_WORD);
        }
    }
}
