// SPDX-License-Identifier: GPL-3.0-only
pragma solidity ^0.8.13;

import {IPayments} from "./IPayments.sol";
import {Question} from "./Words.sol";
import {IResults} from "./IResults.sol";
import {SlotWord} from "./Words.sol";

/// @title Funded surveys of signed and self-reported answers, which are verified, counted and paid
interface IQuestionnaires is IPayments, IResults {
    /// @param token The ERC-20 that rewards are paid in, or zero for ether.
    /// @param closesAt The first second at which responses are refused.
    /// @param eligibility Up to three ranges that a holder must lie in, then zeros; see Scope.sol.
    /// @param questions Up to four signed questions' words, then zeros.
    /// @param slots Up to 48 self-reported slots, then zeros. There must be a question or a slot.
    struct Terms {
        uint256 issuerId;
        address token;
        uint128 reward;
        uint128 relayerFee;
        uint24 maxResponses;
        uint40 closesAt;
        uint256[3] eligibility;
        Question[4] questions;
        SlotWord[8] slots;
    }

    /// @dev Ordered so that a response reads as few storage words as it can.
    /// @param scope It holds the first eligibility range.
    /// @param furtherRanges The second range, and above it the third.
    /// @param nullifierDigest See `Progress`.
    /// @param isAmended See `IResults.originOf`.
    /// @param openedBlock Every event of the survey is in this block or a later one. On a chain
    /// whose `block.number` is another chain's, as on Arbitrum, go by `openedAt`.
    struct Survey {
        uint256 issuerKeyHash;
        uint256 statusRoot;
        uint256 scope;
        Question[4] questions;
        uint256 furtherRanges;
        SlotWord[8] slots;
        uint128 reward;
        uint128 relayerFee;
        address token;
        uint40 closesAt;
        uint24 maxResponses;
        uint24 responses;
        bool refunded;
        bytes24 nullifierDigest;
        uint48 lastResponseBlock;
        uint64 issuerId;
        bool isAmended;
        address surveyor;
        uint48 openedBlock;
        uint40 openedAt;
    }

    /// @notice What changes in a survey as responses come.
    /// @param nullifierDigest Starts at zero. Each response makes it the first 24 bytes of the
    /// Keccak hash of itself and the low 16 bytes of the nullifier. So a wallet can check a
    /// server's list of nullifiers, or only those after a digest that it has kept.
    struct Progress {
        uint24 responses;
        uint24 maxResponses;
        uint40 closesAt;
        uint48 lastResponseBlock;
        bytes24 nullifierDigest;
    }

    /// @notice The surveys of one issuer's holders, against which to check a server's list.
    /// @param digest Starts at zero. Each opening makes it the first 24 bytes of the Keccak hash
    /// of itself, the survey's id and its scope, the last two as 32 bytes each.
    struct Openings {
        uint64 count;
        bytes24 digest;
    }

    /// @param proof A, B and C, in the order that the pairing precompile takes.
    /// @param answers A byte for each signed question, the first in the lowest.
    /// @param reports A byte for each self-reported slot, 24 to a word, the first in the lowest.
    /// @param relayer Who gets the fee; zero means the sender. It doesn't limit who may submit.
    struct Response {
        uint256[8] proof;
        uint256 nullifier;
        uint32 answers;
        uint192[2] reports;
        address recipient;
        address relayer;
    }

    /// @param publication The number of the issuer's publication whose root was frozen.
    /// @param entropy The opening block's part of the scope, so that anyone can derive it again.
    /// @param wording Titles and questions. They are the surveyor's word, and unchecked.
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
    event SurveyExtended(uint256 indexed surveyId, uint40 closesAt, uint24 maxResponses);
    event SurveyRefunded(uint256 indexed surveyId, uint256 amount);

    error IssuerHasNotPublished(uint256 issuerId);
    error NoQuestions();
    /// @notice The slot's parameters are invalid, it follows an unused slot of its kind, or it
    /// is dependent and the last independent slot before it isn't a yes/no.
    error InvalidQuestion(uint256 slot);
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
    /// @notice It gives the terms as they stand. An extension raises one, and lowers neither.
    error NoExtension(uint40 closesAt, uint24 maxResponses);
    error SurveyStillOpen(uint256 surveyId, uint40 closesAt);
    error NothingToRefund(uint256 surveyId);

    /// @notice Opens a survey, escrows `maxResponses * (reward + relayerFee)`, and freezes the
    /// issuer's current status root.
    function open(Terms calldata terms, bytes calldata wording)
        external
        payable
        returns (uint256 surveyId);

    /// @notice Verifies, counts and pays one response, by the verifier that snarkjs exports.
    /// Anyone may send it. A batch of one is cheaper, but doesn't say why it skips a response.
    function submit(uint256 surveyId, Response calldata response) external;

    /// @notice The same for many responses. Those already counted, and those that the survey has no
    /// room for, are skipped. If any of the rest is invalid, the whole batch is refused.
    function submitBatch(uint256 surveyId, Response[] calldata responses)
        external
        returns (uint256 accepted);

    /// @notice Puts the deadline back, or adds places and escrows their price, or both. Only the
    /// surveyor may, and only until the survey has ended. The scope stays, so no proof goes stale.
    /// @dev It takes the new terms and not the amounts to add, so sending it twice can't pay twice.
    function extend(uint256 surveyId, uint40 closesAt, uint24 maxResponses) external payable;

    /// @notice Brings the deadline forward to an hour from now. Only the surveyor may.
    /// @dev With less notice, a surveyor could read a pending answer and close ahead of it.
    function close(uint256 surveyId) external;

    /// @notice Returns what is left of the escrow to the surveyor, once the deadline has passed.
    /// Anyone may call it.
    function refund(uint256 surveyId) external;

    /// @notice Ids run from 1 to this number.
    function surveyCount() external view returns (uint256);

    /// @notice How many of this interface's five events there have been. One call tells an indexer
    /// whether its node left any out, however many surveys there are.
    function eventCount() external view returns (uint256);

    function getSurvey(uint256 surveyId) external view returns (Survey memory);

    /// @notice For many surveys in one call, so that a wallet's requests don't grow with them.
    function progressOf(uint256[] calldata surveyIds) external view returns (Progress[] memory);

    function openingsOf(uint256 issuerId) external view returns (Openings memory);

    function isSpent(uint256 surveyId, uint256 nullifier) external view returns (bool);
}
