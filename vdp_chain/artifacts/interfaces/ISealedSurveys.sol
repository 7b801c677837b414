// SPDX-License-Identifier: GPL-3.0-only
pragma solidity ^0.8.13;

import {IPayments} from "./IPayments.sol";
import {Question} from "./Words.sol";
import {IQuestionnaires} from "./IQuestionnaires.sol";
import {IResults} from "./IResults.sol";
import {SlotWord} from "./Words.sol";
import {SignedWord} from "./Words.sol";

/// @title Funded surveys whose answers are verified and paid, but sealed to two trustees
/// @notice A survey has results only once someone who has both trustees' shares reveals them. Until
/// then `histogram`, `shareOf` and `meanOf` revert with `NotRevealed`. Slots 0 to 3 are its signed
/// questions, and those from 4 on are its self-reported answers, counted through all its parts.
///
/// Rewards, deadlines and refunds are as in IQuestionnaires, and never wait for a trustee.
interface ISealedSurveys is IPayments, IResults {
    /// @notice One trustee's word that it will hold a key for this survey alone.
    /// @param key On Baby Jubjub. Wallets check that it is in the prime subgroup.
    /// @param knowledge The key's own EdDSA signature of the acceptance's digest, which shows that
    /// the trustee knows it. Wallets check that too. Only a holder's secrecy rests on either.
    /// @param signature The trustee's, of the same digest, in the compact form of ERC-2098.
    struct Acceptance {
        address trustee;
        uint256[2] key;
        uint256[3] knowledge;
        bytes32[2] signature;
    }

    /// @param maxResponses Below 2^20.
    /// @param signedWords The questions first, then any that are only groups, then zeros.
    /// @param slots Eight words for each part. A part has up to 48 slots, then zeros. The first
    /// part starts with a slot for each signed question.
    struct Terms {
        uint256 issuerId;
        address token;
        uint128 reward;
        uint128 relayerFee;
        uint24 maxResponses;
        uint40 closesAt;
        uint256[3] eligibility;
        SignedWord[4] signedWords;
        SlotWord[32] slots;
        Acceptance[2] acceptances;
    }

    /// @dev IQuestionnaires.Survey describes the fields that it also has.
    /// @param trusteeKeys The x and y of the first trustee's key, and then of the second's.
    struct Survey {
        uint256 issuerKeyHash;
        uint256 statusRoot;
        uint256 scope;
        SignedWord[4] signedWords;
        uint256 furtherRanges;
        SlotWord[32] slots;
        uint256[4] trusteeKeys;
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

    /// @param relayer Who gets the fee; zero means the sender. It doesn't limit who may submit.
    /// @param parts For each part in turn: its proof (8 words), its commitment (2), the y of its
    /// ephemeral point, its sealed blinding (2), its sealed labels (2) if it is the first part of a
    /// survey with groups, and as many words of sealed counters as its slots need.
    struct Response {
        uint256 nullifier;
        address recipient;
        address relayer;
        uint256[] parts;
    }

    /// @notice What opens the sum of one part's commitments.
    /// @param words The sums of its counters: 20 bits each, twelve to a word, the first lowest.
    struct Totals {
        uint256[] words;
        uint256 blinding;
    }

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
    event ResponseAccepted(
        uint256 indexed surveyId,
        uint256 position,
        uint256 nullifier,
        address recipient,
        address relayer,
        uint256[] parts
    );
    event DeadlineMoved(uint256 indexed surveyId, uint40 closesAt);
    event SurveyExtended(uint256 indexed surveyId, uint40 closesAt, uint24 maxResponses);
    event SurveyRefunded(uint256 indexed surveyId, uint256 amount);
    event SurveyRevealed(uint256 indexed surveyId, Totals[] totals);
    /// @param position How many postings for the survey came before, so that a gap shows.
    /// @param tables Unchecked. Readers check both trustees' signatures, and each row's opening.
    event TablesPosted(uint256 indexed surveyId, uint256 position, address poster, bytes tables);

    error IssuerHasNotPublished(uint256 issuerId);
    error NoQuestions();
    /// @notice The signed word is invalid, out of order, or a question that its slot doesn't match.
    error InvalidSignedWord(uint256 place);
    /// @notice The slot's parameters are invalid, it has over 64 answers, it follows an unused slot
    /// or part, or it is dependent and has no self-reported yes/no of its own part to depend on.
    error InvalidSlot(uint256 part, uint256 place);
    error TooManyCounters(uint256 part);
    error InvalidEligibility(uint256 eligibility);
    /// @notice The trustee didn't sign for these terms, this wording, this sender and this place.
    error InvalidAcceptance(uint256 place);
    error InvalidTrusteeKey(uint256 place);
    /// @notice Both acceptances have the same trustee, or the same key.
    error OneTrustee();
    error AcceptanceUsed(uint256 place);
    error NoCapacity();
    error TooManyPlaces(uint256 most);
    error DeadlineInPast(uint40 closesAt);
    error WordingTooLong(uint256 length);
    error SurveyClosed(uint256 surveyId, uint40 closesAt);
    error SurveyFull(uint256 surveyId);
    error AlreadyAnswered(uint256 nullifier);
    error NoRecipient();
    error InvalidProof();
    error NotSurveyor(address sender);
    error AlreadyClosing(uint256 surveyId, uint40 closesAt);
    error NoExtension(uint40 closesAt, uint24 maxResponses);
    error SurveyStillOpen(uint256 surveyId, uint40 closesAt);
    error NothingToRefund(uint256 surveyId);
    error AlreadyRevealed(uint256 surveyId);
    error NotRevealed(uint256 surveyId);
    /// @notice They aren't the totals of that part of the accepted responses.
    error InvalidTotals(uint256 part);

    /// @notice Opens a survey that both trustees have accepted, escrows
    /// `maxResponses * (reward + relayerFee)`, and freezes the issuer's current status root.
    function open(Terms calldata terms, bytes calldata wording) external payable returns (uint256 surveyId);

    /// @notice Verifies and pays one response, all its parts together, by the verifier that snarkjs
    /// exports. Anyone may send it. A batch of one is cheaper, but doesn't say why it skips a response.
    function submit(uint256 surveyId, Response calldata response) external;

    /// @notice The same for many responses. Those already counted, and those that the survey has no
    /// room for, are skipped. If any of the rest is invalid, the whole batch is refused.
    function submitBatch(uint256 surveyId, Response[] calldata responses) external returns (uint256 accepted);

    /// @notice Publishes the overall results of a survey that has ended. Anyone may, since only the
    /// true totals open the contract's sums of commitments.
    /// @param totals One for each part.
    function reveal(uint256 surveyId, Totals[] calldata totals) external;

    /// @notice Logs the groups' tables of a revealed survey, or a piece of them. Anyone may, any
    /// number of times, so a bad posting blocks nothing.
    function postTables(uint256 surveyId, bytes calldata tables) external;

    /// @notice See IQuestionnaires.
    function extend(uint256 surveyId, uint40 closesAt, uint24 maxResponses) external payable;

    /// @notice See IQuestionnaires.
    function close(uint256 surveyId) external;

    /// @notice See IQuestionnaires.
    function refund(uint256 surveyId) external;

    /// @notice The time of the survey's reveal, or 0 if it has had none. Whoever has both shares can
    /// keep them back, so a contract that acts on the results should set a time by which they are due.
    function revealedAt(uint256 surveyId) external view returns (uint256);

    /// @notice How many `TablesPosted` events the survey has had.
    function postingCount(uint256 surveyId) external view returns (uint256);

    /// @notice A slot's window, as a question word that has only its buckets, threshold and width.
    function mechanismOf(uint256 surveyId, uint256 slot) external view returns (Question);

    /// @notice The sum of the accepted responses' commitments to one part, as the x, y and z of (x / z, y / z).
    function commitmentOf(uint256 surveyId, uint256 part) external view returns (uint256[3] memory);

    /// @notice Ids run from 1 to this number.
    function surveyCount() external view returns (uint256);

    /// @notice How many of this interface's events there have been, but for `TablesPosted`. Anyone
    /// can post junk, so an indexer reads a survey's postings only when it wants them.
    function eventCount() external view returns (uint256);

    function getSurvey(uint256 surveyId) external view returns (Survey memory);

    function progressOf(uint256[] calldata surveyIds) external view returns (IQuestionnaires.Progress[] memory);

    function openingsOf(uint256 issuerId) external view returns (IQuestionnaires.Openings memory);

    function isSpent(uint256 surveyId, uint256 nullifier) external view returns (bool);
}
