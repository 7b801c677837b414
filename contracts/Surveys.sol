// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {IIssuerRegistry} from "./interfaces/IIssuerRegistry.sol";
import {ISurveys} from "./interfaces/ISurveys.sol";
import {IBatchVerifier, IVerifier} from "./interfaces/IVerifiers.sol";
import {Debias} from "./libraries/Debias.sol";
import {Histograms, HistogramsLibrary} from "./libraries/Histograms.sol";
import {Proofs} from "./libraries/Proofs.sol";
import {Question} from "./libraries/Question.sol";
import {Scope} from "./libraries/Scope.sol";
import {Payments} from "./Payments.sol";

/// @notice See ISurveys. It holds every survey for one proving key, and has no owner and no
/// upgrade path.
/// @dev A survey pays `reward + relayerFee` for each of at most `maxResponses` responses, and
/// refunds the rest only once no more can come. So it never spends more than it escrowed.
contract Surveys is ISurveys, Payments {
    uint256 private constant QUESTION_SLOTS = 4;
    uint256 private constant MAX_WORDING_BYTES = 8 * 1024;
    uint256 private constant CLOSING_NOTICE = 1 hours;

    IIssuerRegistry public immutable registry;
    IVerifier public immutable verifier;
    IBatchVerifier public immutable batchVerifier;

    uint128 private _surveyCount;
    uint128 private _eventCount;
    mapping(uint256 surveyId => Survey) private _surveys;
    mapping(uint256 surveyId => Histograms) private _histograms;
    mapping(uint256 surveyId => mapping(uint256 nullifier => bool)) private _spent;

    constructor(IIssuerRegistry registry_, IVerifier verifier_, IBatchVerifier batchVerifier_) {
        registry = registry_;
        verifier = verifier_;
        batchVerifier = batchVerifier_;
    }

    /// @inheritdoc ISurveys
    function open(Terms calldata terms, bytes calldata wording)
        external
        payable
        nonReentrant
        returns (uint256 surveyId)
    {
        _validate(terms);
        if (wording.length > MAX_WORDING_BYTES) revert WordingTooLong(wording.length);
        IIssuerRegistry.Issuer memory issuer = registry.getIssuer(terms.issuerId);
        if (issuer.publications == 0) revert IssuerHasNotPublished(terms.issuerId);

        surveyId = ++_surveyCount;
        ++_eventCount;
        _store(surveyId, terms, issuer, wording);
        _collect(terms.token, terms.maxResponses * (uint256(terms.reward) + terms.relayerFee));
    }

    /// @inheritdoc ISurveys
    function submit(uint256 surveyId, Response calldata response) external nonReentrant {
        Survey storage survey = _beforeDeadline(surveyId);
        uint24 position = survey.responses;
        if (_spent[surveyId][response.nullifier]) revert AlreadyAnswered(response.nullifier);
        if (position == survey.maxResponses) revert SurveyFull(surveyId);
        if (!Proofs.verifyOne(verifier, survey, response)) revert InvalidProof();

        _spent[surveyId][response.nullifier] = true;
        survey.responses = position + 1;
        ++_eventCount;
        uint256 starts = HistogramsLibrary.startsOf(survey.questions);
        _count(surveyId, _histograms[surveyId], starts, position, response);

        // slither-disable-next-line reentrancy-no-eth
        _pay(survey.token, response.recipient, survey.reward);
        _pay(survey.token, _feePayee(response), survey.relayerFee);
    }

    /// @inheritdoc ISurveys
    function submitBatch(uint256 surveyId, Response[] calldata responses)
        external
        nonReentrant
        returns (uint256 accepted)
    {
        Survey storage survey = _beforeDeadline(surveyId);
        uint256 first = survey.responses;
        uint256[] memory chosen;
        (chosen, accepted) = _spendFresh(_spent[surveyId], responses, survey.maxResponses - first);
        if (accepted == 0) return 0;
        if (!Proofs.verifyMany(batchVerifier, survey, responses, chosen, accepted)) {
            revert InvalidProof();
        }

        // At most maxResponses, so both fit.
        survey.responses = uint24(first + accepted);
        _eventCount += uint128(accepted);
        _countBatch(surveyId, first, responses, chosen, accepted);
        _payBatch(survey, responses, chosen, accepted);
    }

    /// @inheritdoc ISurveys
    function close(uint256 surveyId) external nonReentrant {
        Survey storage survey = _beforeDeadline(surveyId);
        if (msg.sender != survey.surveyor) revert NotSurveyor(msg.sender);
        uint256 closesAt = block.timestamp + CLOSING_NOTICE;
        // slither-disable-next-line timestamp
        if (closesAt >= survey.closesAt) revert AlreadyClosing(surveyId, survey.closesAt);

        // Below the old deadline, so it fits.
        survey.closesAt = uint40(closesAt);
        ++_eventCount;
        emit DeadlineMoved(surveyId, uint40(closesAt));
    }

    /// @inheritdoc ISurveys
    function refund(uint256 surveyId) external nonReentrant {
        Survey storage survey = _existing(surveyId);
        uint256 unused = survey.maxResponses - survey.responses;
        if (survey.refunded || unused == 0) revert NothingToRefund(surveyId);
        // slither-disable-next-line timestamp
        if (block.timestamp < survey.closesAt) revert SurveyStillOpen(surveyId, survey.closesAt);

        survey.refunded = true;
        ++_eventCount;
        uint256 amount = unused * (uint256(survey.reward) + survey.relayerFee);
        emit SurveyRefunded(surveyId, amount);
        _pay(survey.token, survey.surveyor, amount);
    }

    /// @inheritdoc ISurveys
    function surveyCount() external view returns (uint256) {
        return _surveyCount;
    }

    /// @inheritdoc ISurveys
    function eventCount() external view returns (uint256) {
        return _eventCount;
    }

    /// @inheritdoc ISurveys
    function getSurvey(uint256 surveyId) external view returns (Survey memory) {
        return _existing(surveyId);
    }

    /// @inheritdoc ISurveys
    function isSpent(uint256 surveyId, uint256 nullifier) external view returns (bool) {
        return _spent[surveyId][nullifier];
    }

    /// @inheritdoc ISurveys
    function responseCount(uint256 surveyId) external view returns (uint256) {
        return _existing(surveyId).responses;
    }

    /// @inheritdoc ISurveys
    function histogram(uint256 surveyId, uint256 slot) public view returns (uint32[] memory) {
        _question(surveyId, slot);
        return _histograms[surveyId].read(_surveys[surveyId].questions, slot);
    }

    /// @inheritdoc ISurveys
    function meanBucket(uint256 surveyId, uint256 slot) external view returns (int256) {
        return Debias.meanBucket(_estimable(surveyId, slot), histogram(surveyId, slot));
    }

    /// @inheritdoc ISurveys
    function shares(uint256 surveyId, uint256 slot) external view returns (int256[] memory) {
        Question question = _estimable(surveyId, slot);
        if (question.width() != 1) revert NoEstimator(question);
        return Debias.shares(question, histogram(surveyId, slot));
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
        survey.scope = Scope.build(digest, block.timestamp, terms.eligibility);
        survey.questions = terms.questions;
        survey.reward = terms.reward;
        survey.relayerFee = terms.relayerFee;
        survey.token = terms.token;
        survey.closesAt = terms.closesAt;
        survey.maxResponses = terms.maxResponses;
        survey.surveyor = msg.sender;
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

    /// @dev Marks as spent the first `room` responses that aren't yet, and returns their positions.
    /// Marking before verifying is what skips a duplicate within the batch.
    function _spendFresh(
        mapping(uint256 nullifier => bool) storage spent,
        Response[] calldata responses,
        uint256 room
    ) private returns (uint256[] memory chosen, uint256 count) {
        chosen = new uint256[](responses.length);
        for (uint256 i = 0; i < responses.length && count < room; ++i) {
            uint256 nullifier = responses[i].nullifier;
            if (spent[nullifier]) continue;
            spent[nullifier] = true;
            chosen[count++] = i;
        }
    }

    function _count(
        uint256 surveyId,
        Histograms storage histograms,
        uint256 starts,
        uint256 position,
        Response calldata response
    ) private {
        if (response.recipient == address(0)) revert NoRecipient();
        histograms.add(response.answers, starts);
        emit ResponseAccepted(surveyId, position, response);
    }

    function _countBatch(
        uint256 surveyId,
        uint256 first,
        Response[] calldata responses,
        uint256[] memory chosen,
        uint256 count
    ) private {
        Histograms storage histograms = _histograms[surveyId];
        uint256 starts = HistogramsLibrary.startsOf(_surveys[surveyId].questions);
        for (uint256 i = 0; i < count; ++i) {
            _count(surveyId, histograms, starts, first + i, responses[chosen[i]]);
        }
    }

    /// @dev Pays each reward, and one sum for each run of responses whose fee goes to one account.
    function _payBatch(
        Survey storage survey,
        Response[] calldata responses,
        uint256[] memory chosen,
        uint256 count
    ) private {
        (address token, uint256 reward, uint256 fee) = (survey.token, survey.reward, survey.relayerFee);
        address payee = address(0);
        uint256 owed = 0;
        for (uint256 i = 0; i < count; ++i) {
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

    function _validate(Terms calldata terms) private view {
        if (terms.maxResponses == 0) revert NoCapacity();
        // slither-disable-next-line timestamp
        if (terms.closesAt <= block.timestamp) revert DeadlineInPast(terms.closesAt);
        if (!Scope.isValidEligibility(terms.eligibility)) revert InvalidEligibility(terms.eligibility);

        for (uint256 slot = 0; slot < QUESTION_SLOTS; ++slot) {
            Question question = terms.questions[slot];
            if (slot > 0 && !question.isUsed()) continue;
            bool followsGap = slot > 0 && !terms.questions[slot - 1].isUsed();
            if (followsGap || !question.isValid()) revert InvalidQuestion(slot, question);
        }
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

    function _question(uint256 surveyId, uint256 slot) private view returns (Question) {
        Survey storage survey = _existing(surveyId);
        if (slot >= QUESTION_SLOTS || !survey.questions[slot].isUsed()) revert UnknownQuestion(slot);
        return survey.questions[slot];
    }

    function _estimable(uint256 surveyId, uint256 slot) private view returns (Question question) {
        question = _question(surveyId, slot);
        if (!question.isWindow()) revert NoEstimator(question);
        if (_surveys[surveyId].responses == 0) revert NoResponses(surveyId);
    }

    function _feePayee(Response calldata response) private view returns (address) {
        return response.relayer == address(0) ? msg.sender : response.relayer;
    }
}
