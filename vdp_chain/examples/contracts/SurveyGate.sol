// SPDX-License-Identifier: GPL-3.0-only
pragma solidity ^0.8.13;

import {IQuestionnaires} from "../interfaces/IQuestionnaires.sol";
import {IResults} from "../interfaces/IResults.sol";
import {ISealedSurveys} from "../interfaces/ISealedSurveys.sol";
import {Question, SlotWord} from "../interfaces/Words.sol";

/// @title Says whether one survey has shown that an answer's share is above a threshold
/// @notice The survey may be public or sealed. Deploy this before anyone answers. Whoever chooses the
/// survey or the rule after seeing answers can choose a lucky one.
///
/// It allows for the noise, and for nothing else:
/// - Whoever knows the proving key's secrets can forge every response, and the development key's
///   maker may know them. `vdp audit` checks the contract's code, and names its key.
/// - The issuer can invent voters, or leave real ones off its list.
/// - The share is of those who were counted. A voter can work out their noise and abstain, and a
///   relayer can drop answers. So set `leastResponses` near the number who may vote.
/// - The surveyor can void a vote by amending it before it fills. One who has put its deadline back
///   can still restore that, or not, after seeing the result.
/// - Either trustee of a sealed survey can void it by keeping back its share, and so can someone who
///   alone has both shares and has seen the result. None of them can make it pass. Any reveal in
///   time will do, so agree beforehand that both sides get both shares.
contract SurveyGate {
    /// @dev All but `Open` are final.
    enum Outcome {
        Open,
        // The surveyor changed when it stops, perhaps on seeing that the noise favoured them.
        Amended,
        TooFewResponses,
        // The interval isn't wholly above the threshold. That doesn't show that the share is below it.
        NotShown,
        Passed,
        // A sealed survey wasn't revealed before `revealDue`. A later reveal changes nothing.
        NotRevealed
    }

    /// @dev `vdp survey show --json` gives the survey's scope, and each question's slots and options.
    /// @param surveys The deployment's contract. Cast a sealed one's address to this type as well.
    /// @param scope A hash of the survey's issuer, list of voters, wording and terms. After a reorg
    /// an id can be another survey's, but a scope can't.
    /// @param bucket The answer that counts in favour. No is 0 and yes is 1; options count from 0.
    /// Each option of a tick-all question is a yes/no with a slot of its own.
    /// @param threshold A share of all responses, skips included, scaled by 1e18.
    struct Rule {
        IQuestionnaires surveys;
        uint256 surveyId;
        uint256 scope;
        uint256 slot;
        uint256 bucket;
        uint256 threshold;
        uint256 leastResponses;
    }

    uint256 private constant SIGNED_SLOTS = 4;
    uint256 private constant IS_WINDOW = 1;
    uint256 private constant IS_SAME_ANSWER = 1 << 4;
    uint256 private constant BUCKETS_OFFSET = 9;
    uint256 private constant WIDTH_OFFSET = 105;
    uint256 private constant SLOTS_A_WORD = 6;
    uint256 private constant SLOT_BITS = 39;
    uint256 private constant SPREAD_MASK = 0x7f << 31;

    IQuestionnaires public immutable surveys;
    uint256 public immutable surveyId;
    uint256 public immutable slot;
    uint256 public immutable bucket;
    uint256 public immutable threshold;
    uint256 public immutable leastResponses;
    /// @notice The deadline and the places that the survey opened with.
    uint256 public immutable closesAt;
    uint256 public immutable places;
    /// @notice A sealed survey counts only if it is revealed before this time. It is 0 for a public one.
    uint256 public immutable revealDue;

    error WrongScope(uint256 scope);
    error AlreadyAmended();
    error NoiseKnownInAdvance();
    error InvalidThreshold();
    error InvalidLeastResponses(uint256 places);
    error NotPassed(Outcome outcome);

    modifier onlyIfPassed() {
        Outcome found = outcome();
        if (found != Outcome.Passed) revert NotPassed(found);
        _;
    }

    constructor(Rule memory rule) {
        bool isSealed = _isSealed(rule);
        (uint256 scope, uint256 answers, bool hasShares) = isSealed ? _readSealed(rule) : _readPublic(rule);
        (IQuestionnaires.Progress memory survey, bool isAmended) = _progress(rule.surveys, rule.surveyId);
        if (scope != rule.scope) revert WrongScope(scope);
        if (isAmended) revert AlreadyAmended();
        // Under 0.1%, it was probably written as a percentage and not scaled.
        if (rule.threshold < 1e15 || rule.threshold >= 1e18) revert InvalidThreshold();
        if (rule.leastResponses == 0 || rule.leastResponses > survey.maxResponses) {
            revert InvalidLeastResponses(survey.maxResponses);
        }
        // If `shareOf` could only ever revert, whatever waits for the outcome would wait for good.
        if (!hasShares) revert IResults.NoEstimator(rule.slot);
        if (rule.bucket >= answers) revert IResults.UnknownBucket(rule.bucket);

        (surveys, surveyId, slot, bucket) = (rule.surveys, rule.surveyId, rule.slot, rule.bucket);
        (threshold, leastResponses) = (rule.threshold, rule.leastResponses);
        (closesAt, places) = (survey.closesAt, survey.maxResponses);
        revealDue = isSealed ? uint256(survey.closesAt) + _revealPeriod() : 0;
    }

    function outcome() public view returns (Outcome) {
        (IQuestionnaires.Progress memory survey, bool isAmended) = _progress(surveys, surveyId);
        // One that filled its first places by its first deadline stopped where it was announced to.
        // `isAmended` can't decide that case, since `close` sets it even on a full survey.
        bool hasFilled =
            survey.responses == places && survey.maxResponses == places && survey.closesAt <= closesAt;
        if (!hasFilled) {
            if (block.timestamp < closesAt) return Outcome.Open;
            if (isAmended) return Outcome.Amended;
        }
        if (survey.responses < leastResponses) return Outcome.TooFewResponses;
        if (revealDue != 0) {
            uint256 revealedAt = ISealedSurveys(address(surveys)).revealedAt(surveyId);
            // Without a due time, whoever has the shares could keep the outcome open for good.
            if (revealedAt == 0 && block.timestamp < revealDue) return Outcome.Open;
            if (revealedAt == 0 || revealedAt >= revealDue) return Outcome.NotRevealed;
        }

        IResults.Estimate memory share = surveys.shareOf(surveyId, slot, bucket);
        return share.value - int256(share.margin) > int256(threshold) ? Outcome.Passed : Outcome.NotShown;
    }

    /// @dev How many seconds after a sealed survey's deadline its reveal is due. Override it for another
    /// period, and leave the trustees time to see a finalized block, check every proof and share.
    function _revealPeriod() internal pure virtual returns (uint32) {
        return 14 days;
    }

    /// @dev The contract of public surveys has no such function.
    function _isSealed(Rule memory rule) private view returns (bool) {
        try ISealedSurveys(address(rule.surveys)).revealedAt(rule.surveyId) returns (uint256) {
            return true;
        } catch {
            return false;
        }
    }

    /// @dev Both kinds of contract have these functions, while their `getSurvey`s differ.
    function _progress(IQuestionnaires source, uint256 id)
        private
        view
        returns (IQuestionnaires.Progress memory survey, bool isAmended)
    {
        uint256[] memory ids = new uint256[](1);
        ids[0] = id;
        survey = source.progressOf(ids)[0];
        (,, isAmended) = source.originOf(id);
    }

    /// @return scope The survey's.
    /// @return answers How many the rule's slot has, if it has shares.
    /// @return hasShares Whether that slot is a window of width 1.
    function _readSealed(Rule memory rule) private view returns (uint256 scope, uint256 answers, bool hasShares) {
        ISealedSurveys source = ISealedSurveys(address(rule.surveys));
        uint256 question = Question.unwrap(source.mechanismOf(rule.surveyId, rule.slot));
        return (source.getSurvey(rule.surveyId).scope, uint8(question >> BUCKETS_OFFSET), _isNarrowWindow(question));
    }

    /// @dev It returns the same as `_readSealed`.
    function _readPublic(Rule memory rule) private view returns (uint256 scope, uint256 answers, bool hasShares) {
        IQuestionnaires.Survey memory survey = rule.surveys.getSurvey(rule.surveyId);
        answers = rule.surveys.histogram(rule.surveyId, rule.slot).length;
        // A same-answer question draws the noise that it drew in earlier surveys, which anyone can see.
        if (rule.slot < SIGNED_SLOTS && Question.unwrap(survey.questions[rule.slot]) & IS_SAME_ANSWER != 0) {
            revert NoiseKnownInAdvance();
        }
        return (survey.scope, answers, _hasShares(survey, rule.slot));
    }

    /// @dev Whether a slot in use is a window of width 1. Words.sol gives the bits. With no responses
    /// yet, `shareOf` itself can't be tried.
    function _hasShares(IQuestionnaires.Survey memory survey, uint256 chosen) private pure returns (bool) {
        if (chosen < SIGNED_SLOTS) return _isNarrowWindow(Question.unwrap(survey.questions[chosen]));
        uint256 place = chosen - SIGNED_SLOTS;
        uint256 word = SlotWord.unwrap(survey.slots[place / SLOTS_A_WORD]);
        return (word >> (SLOT_BITS * (place % SLOTS_A_WORD))) & SPREAD_MASK == 0;
    }

    function _isNarrowWindow(uint256 question) private pure returns (bool) {
        return question & IS_WINDOW != 0 && question >> WIDTH_OFFSET == 1;
    }
}
