// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {IIssuerRegistry} from "../interfaces/IIssuerRegistry.sol";
import {Question} from "../libraries/Question.sol";
import {Scope} from "../libraries/Scope.sol";
import {Payments} from "../Payments.sol";
import {Asked, AskedLibrary} from "./Asked.sol";
import {Claims} from "./Claims.sol";
import {Estimates} from "./Estimates.sol";
import {IQuestionnaires} from "./IQuestionnaires.sol";
import {IQuestionnaireBatchVerifier, IQuestionnaireVerifier} from "./IQuestionnaireVerifiers.sol";
import {IResults} from "./IResults.sol";
import {Counts, Tally} from "./Tally.sol";

/// @notice See IQuestionnaires. It holds every survey for one proving key, and has no owner and no
/// upgrade path.
/// @dev A survey pays `reward + relayerFee` for each of at most `maxResponses` responses. That
/// number rises only with a matching deposit, and the rest is refunded only once the survey has
/// ended, which is for good. So it never spends more than it escrowed.
contract Questionnaires is IQuestionnaires, Payments {
    uint256 private constant MAX_WORDING_BYTES = 64 * 1024;
    uint256 private constant CLOSING_NOTICE = 1 hours;

    IIssuerRegistry public immutable registry;
    IQuestionnaireVerifier public immutable verifier;
    IQuestionnaireBatchVerifier public immutable batchVerifier;

    uint128 private _surveyCount;
    uint128 private _eventCount;
    mapping(uint256 surveyId => Survey) private _surveys;
    mapping(uint256 surveyId => Counts) private _counts;
    mapping(uint256 surveyId => mapping(uint256 nullifier => bool)) private _spent;
    mapping(uint256 issuerId => Openings) private _openings;
    /// @dev The batch verifier's point for each survey's shared signals, which never change.
    mapping(uint256 surveyId => uint256[2]) private _combined;

    constructor(
        IIssuerRegistry registry_,
        IQuestionnaireVerifier verifier_,
        IQuestionnaireBatchVerifier batchVerifier_
    ) {
        registry = registry_;
        verifier = verifier_;
        batchVerifier = batchVerifier_;
    }

    /// @inheritdoc IQuestionnaires
    function open(Terms calldata terms, bytes calldata wording)
        external
        payable
        nonReentrant
        returns (uint256 surveyId)
    {
        if (terms.maxResponses == 0) revert NoCapacity();
        // slither-disable-next-line timestamp
        if (terms.closesAt <= block.timestamp) revert DeadlineInPast(terms.closesAt);
        if (wording.length > MAX_WORDING_BYTES) revert WordingTooLong(wording.length);
        AskedLibrary.validate(terms);
        IIssuerRegistry.Issuer memory issuer = registry.getIssuer(terms.issuerId);
        if (issuer.publications == 0) revert IssuerHasNotPublished(terms.issuerId);

        surveyId = ++_surveyCount;
        ++_eventCount;
        _store(surveyId, terms, issuer, wording);
        _prepare(surveyId);
        _list(terms.issuerId, surveyId);
        _collect(terms.token, terms.maxResponses * _price(_surveys[surveyId]));
    }

    /// @inheritdoc IQuestionnaires
    function submit(uint256 surveyId, Response calldata response) external nonReentrant {
        Survey storage survey = _beforeDeadline(surveyId);
        uint256 position = survey.responses;
        if (_spent[surveyId][response.nullifier]) revert AlreadyAnswered(response.nullifier);
        if (position == survey.maxResponses) revert SurveyFull(surveyId);
        if (!Claims.verifyOne(verifier, AskedLibrary.load(survey), response)) revert InvalidProof();

        _spent[surveyId][response.nullifier] = true;
        Tally memory tally = _counts[surveyId].newTally();
        _record(surveyId, tally, 1, _count(surveyId, tally, position, survey.nullifierDigest, response));
        // slither-disable-next-line reentrancy-no-eth
        _pay(survey.token, response.recipient, survey.reward);
        _pay(survey.token, _feePayee(response), survey.relayerFee);
    }

    /// @inheritdoc IQuestionnaires
    function submitBatch(uint256 surveyId, Response[] calldata responses)
        external
        nonReentrant
        returns (uint256 accepted)
    {
        Survey storage survey = _beforeDeadline(surveyId);
        uint256[] memory chosen =
            _spendFresh(_spent[surveyId], responses, survey.maxResponses - survey.responses);
        if (chosen.length == 0) return 0;
        if (!Claims.verifyMany(batchVerifier, _combined[surveyId], responses, chosen)) revert InvalidProof();

        _countBatch(surveyId, responses, chosen);
        _payBatch(survey, responses, chosen);
        return chosen.length;
    }

    /// @inheritdoc IQuestionnaires
    function extend(uint256 surveyId, uint40 closesAt, uint24 maxResponses) external payable nonReentrant {
        Survey storage survey = _ownBeforeDeadline(surveyId);
        (uint40 oldDeadline, uint24 oldPlaces) = (survey.closesAt, survey.maxResponses);
        // Other contracts may already have acted on a full survey's results.
        if (survey.responses == oldPlaces) revert SurveyFull(surveyId);
        bool raisesOne = closesAt > oldDeadline || maxResponses > oldPlaces;
        if (!raisesOne || closesAt < oldDeadline || maxResponses < oldPlaces) {
            revert NoExtension(oldDeadline, oldPlaces);
        }

        (survey.closesAt, survey.maxResponses) = (closesAt, maxResponses);
        _amended(survey);
        emit SurveyExtended(surveyId, closesAt, maxResponses);
        uint256 deposit = (maxResponses - oldPlaces) * _price(survey);
        // Some tokens refuse a transfer of nothing.
        if (deposit != 0 || msg.value != 0) _collect(survey.token, deposit);
    }

    /// @inheritdoc IQuestionnaires
    function close(uint256 surveyId) external nonReentrant {
        Survey storage survey = _ownBeforeDeadline(surveyId);
        uint256 closesAt = block.timestamp + CLOSING_NOTICE;
        // slither-disable-next-line timestamp
        if (closesAt >= survey.closesAt) revert AlreadyClosing(surveyId, survey.closesAt);

        // Below the old deadline, so it fits.
        survey.closesAt = uint40(closesAt);
        _amended(survey);
        emit DeadlineMoved(surveyId, uint40(closesAt));
    }

    /// @inheritdoc IQuestionnaires
    function refund(uint256 surveyId) external nonReentrant {
        Survey storage survey = _existing(surveyId);
        uint256 unused = survey.maxResponses - survey.responses;
        if (survey.refunded || unused == 0) revert NothingToRefund(surveyId);
        // slither-disable-next-line timestamp
        if (block.timestamp < survey.closesAt) revert SurveyStillOpen(surveyId, survey.closesAt);

        survey.refunded = true;
        ++_eventCount;
        uint256 amount = unused * _price(survey);
        emit SurveyRefunded(surveyId, amount);
        _pay(survey.token, survey.surveyor, amount);
    }

    /// @inheritdoc IQuestionnaires
    function surveyCount() external view returns (uint256) {
        return _surveyCount;
    }

    /// @inheritdoc IQuestionnaires
    function eventCount() external view returns (uint256) {
        return _eventCount;
    }

    /// @inheritdoc IQuestionnaires
    function getSurvey(uint256 surveyId) external view returns (Survey memory) {
        return _existing(surveyId);
    }

    /// @inheritdoc IQuestionnaires
    function progressOf(uint256[] calldata surveyIds) external view returns (Progress[] memory all) {
        all = new Progress[](surveyIds.length);
        for (uint256 i = 0; i < surveyIds.length; ++i) {
            Survey storage survey = _existing(surveyIds[i]);
            all[i] = Progress({
                responses: survey.responses,
                maxResponses: survey.maxResponses,
                closesAt: survey.closesAt,
                lastResponseBlock: survey.lastResponseBlock,
                nullifierDigest: survey.nullifierDigest
            });
        }
    }

    /// @inheritdoc IQuestionnaires
    function openingsOf(uint256 issuerId) external view returns (Openings memory) {
        return _openings[issuerId];
    }

    /// @inheritdoc IQuestionnaires
    function isSpent(uint256 surveyId, uint256 nullifier) external view returns (bool) {
        return _spent[surveyId][nullifier];
    }

    /// @inheritdoc IResults
    function hasEnded(uint256 surveyId) external view returns (bool) {
        Survey storage survey = _existing(surveyId);
        // slither-disable-next-line timestamp
        return survey.responses == survey.maxResponses || block.timestamp >= survey.closesAt;
    }

    /// @inheritdoc IResults
    function originOf(uint256 surveyId) external view returns (uint256, address, bool) {
        Survey storage survey = _existing(surveyId);
        return (survey.issuerId, survey.surveyor, survey.isAmended);
    }

    /// @inheritdoc IResults
    function responseCount(uint256 surveyId) external view returns (uint256) {
        return _existing(surveyId).responses;
    }

    /// @inheritdoc IResults
    function histogram(uint256 surveyId, uint256 slot) external view returns (uint32[] memory counts) {
        (, counts) = _counted(surveyId, slot);
    }

    /// @inheritdoc IResults
    function shareOf(uint256 surveyId, uint256 slot, uint256 bucket) external view returns (Estimate memory) {
        (Question question, uint32[] memory counts) = _estimable(surveyId, slot);
        if (question.width() != 1) revert NoEstimator(slot);
        if (bucket >= counts.length) revert UnknownBucket(bucket);
        return Estimates.share(question, counts, bucket);
    }

    /// @inheritdoc IResults
    function meanOf(uint256 surveyId, uint256 slot) external view returns (Estimate memory) {
        (Question question, uint32[] memory counts) = _estimable(surveyId, slot);
        return Estimates.mean(question, counts);
    }

    function _store(
        uint256 surveyId,
        Terms calldata terms,
        IIssuerRegistry.Issuer memory issuer,
        bytes calldata wording
    ) private {
        bytes32 entropy = keccak256(abi.encode(block.prevrandao, blockhash(block.number - 1)));
        bytes32 digest = keccak256(
            bytes.concat(
                abi.encode(block.chainid, address(this), surveyId, msg.sender, terms),
                abi.encode(issuer.keyHash, issuer.statusRoot, keccak256(wording), entropy)
            )
        );

        Survey storage survey = _surveys[surveyId];
        survey.issuerKeyHash = issuer.keyHash;
        survey.statusRoot = issuer.statusRoot;
        survey.scope = Scope.build(digest, block.timestamp, terms.eligibility[0]);
        AskedLibrary.store(survey, terms);
        survey.reward = terms.reward;
        survey.relayerFee = terms.relayerFee;
        survey.token = terms.token;
        survey.closesAt = terms.closesAt;
        survey.maxResponses = terms.maxResponses;
        // The registry knows the id, and numbers its issuers from 1, so it fits.
        survey.issuerId = uint64(terms.issuerId);
        survey.surveyor = msg.sender;
        survey.openedBlock = uint48(block.number);
        survey.openedAt = uint40(block.timestamp);
        emit SurveyOpened(
            surveyId,
            msg.sender,
            terms,
            issuer.keyHash,
            issuer.statusRoot,
            issuer.publications,
            entropy,
            survey.scope,
            wording
        );
    }

    /// @dev Works out once what every batch would otherwise have to.
    function _prepare(uint256 surveyId) private {
        Asked memory asked = AskedLibrary.load(_surveys[surveyId]);
        _counts[surveyId].layOut(asked);
        _combined[surveyId] = batchVerifier.combine(asked.signals);
    }

    function _amended(Survey storage survey) private {
        survey.isAmended = true;
        ++_eventCount;
    }

    function _list(uint256 issuerId, uint256 surveyId) private {
        Openings storage openings = _openings[issuerId];
        bytes32 digest = keccak256(abi.encodePacked(openings.digest, surveyId, _surveys[surveyId].scope));
        (openings.count, openings.digest) = (openings.count + 1, bytes24(digest));
    }

    /// @dev Marks as spent the first `room` responses that aren't yet, and returns their positions.
    /// Marking before verifying is what skips a duplicate within the batch.
    function _spendFresh(
        mapping(uint256 nullifier => bool) storage spent,
        Response[] calldata responses,
        uint256 room
    ) private returns (uint256[] memory chosen) {
        chosen = new uint256[](responses.length);
        uint256 count = 0;
        for (uint256 i = 0; i < responses.length && count < room; ++i) {
            uint256 nullifier = responses[i].nullifier;
            if (spent[nullifier]) continue;
            spent[nullifier] = true;
            chosen[count++] = i;
        }
        // Solidity can't shorten an array in memory.
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            mstore(chosen, count)
        }
    }

    /// @return The nullifiers' digest, with this response's added.
    function _count(
        uint256 surveyId,
        Tally memory tally,
        uint256 position,
        bytes24 digest,
        Response calldata response
    ) private returns (bytes24) {
        if (response.recipient == address(0)) revert NoRecipient();
        tally.add(response);
        emit ResponseAccepted(surveyId, position, response);
        return bytes24(keccak256(abi.encodePacked(digest, uint128(response.nullifier))));
    }

    function _countBatch(uint256 surveyId, Response[] calldata responses, uint256[] memory chosen) private {
        Tally memory tally = _counts[surveyId].newTally();
        uint256 first = _surveys[surveyId].responses;
        bytes24 digest = _surveys[surveyId].nullifierDigest;
        for (uint256 i = 0; i < chosen.length; ++i) {
            digest = _count(surveyId, tally, first + i, digest, responses[chosen[i]]);
        }
        _record(surveyId, tally, chosen.length, digest);
    }

    /// @dev Stores what `_count` gathered for this many responses, all of which the survey has room for.
    function _record(uint256 surveyId, Tally memory tally, uint256 accepted, bytes24 digest) private {
        Survey storage survey = _surveys[surveyId];
        survey.responses += uint24(accepted);
        (survey.nullifierDigest, survey.lastResponseBlock) = (digest, uint48(block.number));
        _eventCount += uint128(accepted);
        tally.addTo(_counts[surveyId]);
    }

    /// @dev Pays each reward, and one sum for each run of responses whose fee goes to one account.
    function _payBatch(Survey storage survey, Response[] calldata responses, uint256[] memory chosen) private {
        (address token, uint256 reward, uint256 fee) = (survey.token, survey.reward, survey.relayerFee);
        address payee = address(0);
        uint256 owed = 0;
        for (uint256 i = 0; i < chosen.length; ++i) {
            Response calldata response = responses[chosen[i]];
            // slither-disable-next-line reentrancy-no-eth
            _pay(token, response.recipient, reward);
            address next = _feePayee(response);
            if (next != payee) {
                _pay(token, payee, owed);
                (payee, owed) = (next, 0);
            }
            owed += fee;
        }
        _pay(token, payee, owed);
    }

    function _existing(uint256 surveyId) private view returns (Survey storage survey) {
        survey = _surveys[surveyId];
        // Every opened survey has room for a response. This slot is read anyway; the count isn't.
        if (survey.maxResponses == 0) revert UnknownSurvey(surveyId);
    }

    function _beforeDeadline(uint256 surveyId) private view returns (Survey storage survey) {
        survey = _existing(surveyId);
        // slither-disable-next-line timestamp
        if (block.timestamp >= survey.closesAt) revert SurveyClosed(surveyId, survey.closesAt);
    }

    function _ownBeforeDeadline(uint256 surveyId) private view returns (Survey storage survey) {
        survey = _beforeDeadline(surveyId);
        if (msg.sender != survey.surveyor) revert NotSurveyor(msg.sender);
    }

    /// @dev A slot's mechanism, as a question word whichever its kind, and its histogram.
    function _counted(uint256 surveyId, uint256 slot)
        private
        view
        returns (Question question, uint32[] memory counts)
    {
        Asked memory asked = AskedLibrary.load(_existing(surveyId));
        if (slot >= AskedLibrary.SLOTS || !asked.mechanism(slot).isUsed()) revert UnknownQuestion(slot);
        return (asked.mechanism(slot), _counts[surveyId].histogram(asked, slot));
    }

    function _estimable(uint256 surveyId, uint256 slot)
        private
        view
        returns (Question question, uint32[] memory counts)
    {
        (question, counts) = _counted(surveyId, slot);
        if (!question.isWindow()) revert NoEstimator(slot);
        if (_surveys[surveyId].responses == 0) revert NoResponses(surveyId);
    }

    function _price(Survey storage survey) private view returns (uint256) {
        return uint256(survey.reward) + survey.relayerFee;
    }

    function _feePayee(Response calldata response) private view returns (address) {
        return response.relayer == address(0) ? msg.sender : response.relayer;
    }
}
