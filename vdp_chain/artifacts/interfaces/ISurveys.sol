// SPDX-License-Identifier: GPL-3.0-only
pragma solidity ^0.8.13;

import {Question} from "./Words.sol";
import {IPayments} from "./IPayments.sol";

/// @title Funded surveys whose responses are verified, counted and paid
interface ISurveys is IPayments {
    /// @param token The ERC-20 that rewards are paid in, or zero for ether.
    /// @param closesAt The first second at which responses are refused.
    /// @param eligibility The range that a holder must lie in, or 0; see Scope.sol.
    /// @param questions One to four question words, followed by zeros.
    struct Terms {
        uint256 issuerId;
        address token;
        uint128 reward;
        uint128 relayerFee;
        uint24 maxResponses;
        uint40 closesAt;
        uint256 eligibility;
        Question[4] questions;
    }

    /// @dev Ordered so that a response reads as few storage slots as it can.
    struct Survey {
        uint256 issuerKeyHash;
        uint256 statusRoot;
        uint256 scope;
        Question[4] questions;
        uint128 reward;
        uint128 relayerFee;
        address token;
        uint40 closesAt;
        uint24 maxResponses;
        uint24 responses;
        bool refunded;
        address surveyor;
    }

    /// @param proof A, B and C, in the order that the pairing precompile takes.
    /// @param answers A byte for each question, the first in the lowest.
    /// @param relayer Who gets the fee; zero means the sender. It doesn't limit who may submit.
    struct Response {
        uint256[8] proof;
        uint256 nullifier;
        uint32 answers;
        address recipient;
        address relayer;
    }

    /// @param publication The number of the issuer's publication whose root was frozen.
    /// @param entropy The opening block's part of the scope, so that anyone can derive it again.
    /// @param wording Titles and question texts. They are the surveyor's word, and unchecked.
    event SurveyOpened(
        uint256 indexed surveyId,
        address surveyor,
        Terms terms,
        uint256 issuerKeyHash,
        uint256 statusRoot,
        uint32 publication,
        bytes32 entropy,
        uint256 scope,
        bytes wording
    );
    /// @param position How many responses to the survey came before, so that a gap shows.
    event ResponseAccepted(uint256 indexed surveyId, uint256 position, Response response);
    event DeadlineMoved(uint256 indexed surveyId, uint40 closesAt);
    event SurveyRefunded(uint256 indexed surveyId, uint256 amount);

    error UnknownSurvey(uint256 surveyId);
    error IssuerHasNotPublished(uint256 issuerId);
    error InvalidQuestion(uint256 slot, Question word);
    error InvalidEligibility(uint256 eligibility);
    error NoCapacity();
    error DeadlineInPast(uint40 closesAt);
    error WordingTooLong(uint256 length);
    error SurveyClosed(uint256 surveyId, uint40 closesAt);
    error SurveyFull(uint256 surveyId);
    error AlreadyAnswered(uint256 nullifier);
    error NoRecipient();
    error InvalidProof();
    error NotSurveyor(address sender);
    error AlreadyClosing(uint256 surveyId, uint40 closesAt);
    error SurveyStillOpen(uint256 surveyId, uint40 closesAt);
    error NothingToRefund(uint256 surveyId);
    error UnknownQuestion(uint256 slot);
    /// @notice The question's mechanism has no estimator of this kind on chain.
    error NoEstimator(Question word);
    error NoResponses(uint256 surveyId);

    /// @notice Opens a survey, escrows `maxResponses * (reward + relayerFee)`, and freezes the
    /// issuer's current status root.
    function open(Terms calldata terms, bytes calldata wording)
        external
        payable
        returns (uint256 surveyId);

    /// @notice Verifies, counts and pays one response. Anyone may send it.
    function submit(uint256 surveyId, Response calldata response) external;

    /// @notice The same for many responses. Those already counted, and those that the survey has no
    /// room for, are skipped. If any of the rest is invalid, the whole batch is refused.
    function submitBatch(uint256 surveyId, Response[] calldata responses)
        external
        returns (uint256 accepted);

    /// @notice Brings the deadline forward to an hour from now. Only the surveyor may.
    /// @dev With less notice, a surveyor could read a pending answer and close ahead of it.
    function close(uint256 surveyId) external;

    /// @notice Returns what is left of the escrow to the surveyor, once the deadline has passed.
    /// Anyone may call it.
    function refund(uint256 surveyId) external;

    /// @notice Ids run from 1 to this number.
    function surveyCount() external view returns (uint256);

    /// @notice How many of this interface's four events there have been. One call tells an indexer
    /// whether its node left any out, however many surveys there are.
    function eventCount() external view returns (uint256);

    function getSurvey(uint256 surveyId) external view returns (Survey memory);

    function isSpent(uint256 surveyId, uint256 nullifier) external view returns (bool);

    function responseCount(uint256 surveyId) external view returns (uint256);

    /// @notice How often each noisy answer was given.
    function histogram(uint256 surveyId, uint256 slot) external view returns (uint32[] memory);

    /// @notice The unbiased estimate of a window question's mean bucket, scaled by 1e18.
    /// Noise can put it outside the possible range.
    function meanBucket(uint256 surveyId, uint256 slot) external view returns (int256);

    /// @notice The unbiased estimate of each bucket's share, scaled by 1e18, for a window question
    /// of width 1. Noise can put one below 0 or above 1e18.
    function shares(uint256 surveyId, uint256 slot) external view returns (int256[] memory);
}
