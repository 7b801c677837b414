// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {IIssuerRegistry} from "../interfaces/IIssuerRegistry.sol";
import {Question} from "../libraries/Question.sol";
import {Scope} from "../libraries/Scope.sol";
import {Payments} from "../Payments.sol";
import {IQuestionnaires} from "../v2/IQuestionnaires.sol";
import {IResults} from "../v2/IResults.sol";
import {BabyJubjub, Point} from "./BabyJubjub.sol";
import {Counters} from "./Counters.sol";
import {ISealedSurveys} from "./ISealedSurveys.sol";
import {ISealedBatchVerifier, ISealedVerifier} from "./ISealedVerifiers.sol";
import {Layout, PROOF_WORDS} from "./Layout.sol";
import {Parts, PartsLibrary} from "./Parts.sol";
import {SealedClaims} from "./SealedClaims.sol";
import {SealedRules} from "./SealedRules.sol";

/// @notice See ISealedSurveys. It holds every survey for one proving key, and has no owner and no
/// upgrade path.
/// @dev A survey pays `reward + relayerFee` for each of at most `maxResponses` responses. That
/// number rises only with a matching deposit, and the rest is refunded only once the survey has
/// ended, which is for good. So it never spends more than it escrowed.
contract SealedSurveys is ISealedSurveys, Payments {
    using PartsLibrary for Survey;

    uint256 private constant MAX_WORDING_BYTES = 64 * 1024;
    uint256 private constant CLOSING_NOTICE = 1 hours;

    IIssuerRegistry public immutable registry;
    ISealedVerifier public immutable verifier;
    ISealedBatchVerifier public immutable batchVerifier;
    SealedRules public immutable rules;

    uint128 private _surveyCount;
    uint128 private _eventCount;
    mapping(uint256 surveyId => Survey) private _surveys;
    mapping(uint256 surveyId => Parts) private _parts;
    mapping(uint256 surveyId => mapping(uint256 nullifier => bool)) private _spent;
    mapping(uint256 issuerId => IQuestionnaires.Openings) private _openings;
    mapping(address trustee => mapping(uint256 keyY => bool)) private _isKeyTaken;

    constructor(
        IIssuerRegistry registry_,
        ISealedVerifier verifier_,
        ISealedBatchVerifier batchVerifier_,
        SealedRules rules_
    ) {
        registry = registry_;
        verifier = verifier_;
        batchVerifier = batchVerifier_;
        rules = rules_;
    }

    /// @inheritdoc ISealedSurveys
    function open(Terms calldata terms, bytes calldata wording)
        external
        payable
        nonReentrant
        returns (uint256 surveyId)
    {
        if (terms.maxResponses == 0) revert NoCapacity();
        _checkPlaces(terms.maxResponses);
        // slither-disable-next-line timestamp
        if (terms.closesAt <= block.timestamp) revert DeadlineInPast(terms.closesAt);
        if (wording.length > MAX_WORDING_BYTES) revert WordingTooLong(wording.length);
        Layout sizes = rules.checkTerms(terms, msg.sender, keccak256(wording));
        _takeKeys(terms);
        IIssuerRegistry.Issuer memory issuer = registry.getIssuer(terms.issuerId);
        if (issuer.publications == 0) revert IssuerHasNotPublished(terms.issuerId);

        surveyId = ++_surveyCount;
        ++_eventCount;
        _store(surveyId, terms, issuer, wording);
        _prepare(surveyId, sizes);
        _list(terms.issuerId, surveyId);
        _collect(terms.token, terms.maxResponses * _price(_surveys[surveyId]));
    }

    /// @inheritdoc ISealedSurveys
    function submit(uint256 surveyId, Response calldata response) external nonReentrant {
        Survey storage survey = _beforeDeadline(surveyId);
        uint256 position = survey.responses;
        if (_spent[surveyId][response.nullifier]) revert AlreadyAnswered(response.nullifier);
        if (position == survey.maxResponses) revert SurveyFull(surveyId);
        Parts storage parts = _parts[surveyId];
        Layout sizes = parts.sizes;
        if (response.parts.length != sizes.responseWords()) revert InvalidProof();
        for (uint256 part = 0; part < sizes.partCount(); ++part) {
            // slither-disable-next-line calls-loop
            if (!rules.verifyPart(verifier, survey.signalsOf(part), response, sizes, part)) {
                revert InvalidProof();
            }
            Point memory sum = parts.commitments[part];
            _addCommitment(sum, response, sizes.startOf(part));
            parts.commitments[part] = sum;
        }

        _spent[surveyId][response.nullifier] = true;
        _record(surveyId, 1, _accept(surveyId, position, survey.nullifierDigest, response));
        // slither-disable-next-line reentrancy-no-eth
        _pay(survey.token, response.recipient, survey.reward);
        _pay(survey.token, _feePayee(response), survey.relayerFee);
    }

    /// @inheritdoc ISealedSurveys
    function submitBatch(uint256 surveyId, Response[] calldata responses)
        external
        nonReentrant
        returns (uint256 accepted)
    {
        Survey storage survey = _beforeDeadline(surveyId);
        uint256[] memory chosen =
            _spendFresh(_spent[surveyId], responses, survey.maxResponses - survey.responses);
        if (chosen.length == 0) return 0;
        if (!SealedClaims.verifyMany(batchVerifier, _parts[surveyId], responses, chosen)) revert InvalidProof();

        _addCommitments(_parts[surveyId], responses, chosen);
        _acceptBatch(surveyId, responses, chosen);
        _payBatch(survey, responses, chosen);
        return chosen.length;
    }

    /// @inheritdoc ISealedSurveys
    function reveal(uint256 surveyId, Totals[] calldata totals) external nonReentrant {
        Survey storage survey = _existing(surveyId);
        Parts storage parts = _parts[surveyId];
        if (!_hasEnded(survey)) revert SurveyStillOpen(surveyId, survey.closesAt);
        if (survey.responses == 0) revert NoResponses(surveyId);
        if (parts.revealedAt != 0) revert AlreadyRevealed(surveyId);

        Layout sizes = parts.sizes;
        if (totals.length != sizes.partCount()) revert InvalidTotals(sizes.partCount());
        for (uint256 part = 0; part < totals.length; ++part) {
            Totals calldata each = totals[part];
            if (each.words.length != sizes.counterWords(part)) revert InvalidTotals(part);
            // slither-disable-next-line calls-loop
            if (!rules.areTotalsOf(each, parts.commitments[part], survey.slotsOf(part), survey.responses)) {
                revert InvalidTotals(part);
            }
            parts.totals[part] = each.words;
        }
        parts.revealedAt = uint40(block.timestamp);
        ++_eventCount;
        emit SurveyRevealed(surveyId, totals);
    }

    /// @inheritdoc ISealedSurveys
    function postTables(uint256 surveyId, bytes calldata tables) external nonReentrant {
        Parts storage parts = _revealed(surveyId);
        emit TablesPosted(surveyId, parts.postings++, msg.sender, tables);
    }

    /// @inheritdoc ISealedSurveys
    function extend(uint256 surveyId, uint40 closesAt, uint24 maxResponses) external payable nonReentrant {
        Survey storage survey = _ownBeforeDeadline(surveyId);
        (uint40 oldDeadline, uint24 oldPlaces) = (survey.closesAt, survey.maxResponses);
        // The trustees may already have shared a full survey's totals, which they do only once.
        if (survey.responses == oldPlaces) revert SurveyFull(surveyId);
        bool raisesOne = closesAt > oldDeadline || maxResponses > oldPlaces;
        if (!raisesOne || closesAt < oldDeadline || maxResponses < oldPlaces) {
            revert NoExtension(oldDeadline, oldPlaces);
        }
        _checkPlaces(maxResponses);

        (survey.closesAt, survey.maxResponses) = (closesAt, maxResponses);
        _amended(survey);
        emit SurveyExtended(surveyId, closesAt, maxResponses);
        uint256 deposit = (maxResponses - oldPlaces) * _price(survey);
        // Some tokens refuse a transfer of nothing.
        if (deposit != 0 || msg.value != 0) _collect(survey.token, deposit);
    }

    /// @inheritdoc ISealedSurveys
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

    /// @inheritdoc ISealedSurveys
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

    /// @inheritdoc ISealedSurveys
    function revealedAt(uint256 surveyId) external view returns (uint256) {
        _existing(surveyId);
        return _parts[surveyId].revealedAt;
    }

    /// @inheritdoc ISealedSurveys
    function postingCount(uint256 surveyId) external view returns (uint256) {
        return _parts[surveyId].postings;
    }

    /// @inheritdoc ISealedSurveys
    function mechanismOf(uint256 surveyId, uint256 slot) external view returns (Question window) {
        (window,,) = _find(surveyId, slot);
    }

    /// @inheritdoc ISealedSurveys
    function commitmentOf(uint256 surveyId, uint256 part) external view returns (uint256[3] memory) {
        _existing(surveyId);
        Point storage sum = _parts[surveyId].commitments[part];
        return [sum.x, sum.y, sum.z];
    }

    /// @inheritdoc ISealedSurveys
    function surveyCount() external view returns (uint256) {
        return _surveyCount;
    }

    /// @inheritdoc ISealedSurveys
    function eventCount() external view returns (uint256) {
        return _eventCount;
    }

    /// @inheritdoc ISealedSurveys
    function getSurvey(uint256 surveyId) external view returns (Survey memory) {
        return _existing(surveyId);
    }

    /// @inheritdoc ISealedSurveys
    function progressOf(uint256[] calldata surveyIds) external view returns (IQuestionnaires.Progress[] memory all) {
        all = new IQuestionnaires.Progress[](surveyIds.length);
        for (uint256 i = 0; i < surveyIds.length; ++i) {
            Survey storage survey = _existing(surveyIds[i]);
            all[i] = IQuestionnaires.Progress({
                responses: survey.responses,
                maxResponses: survey.maxResponses,
                closesAt: survey.closesAt,
                lastResponseBlock: survey.lastResponseBlock,
                nullifierDigest: survey.nullifierDigest
            });
        }
    }

    /// @inheritdoc ISealedSurveys
    function openingsOf(uint256 issuerId) external view returns (IQuestionnaires.Openings memory) {
        return _openings[issuerId];
    }

    /// @inheritdoc ISealedSurveys
    function isSpent(uint256 surveyId, uint256 nullifier) external view returns (bool) {
        return _spent[surveyId][nullifier];
    }

    /// @inheritdoc IResults
    function hasEnded(uint256 surveyId) external view returns (bool) {
        return _hasEnded(_existing(surveyId));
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
        (Question question, uint32[] memory counts) = _counted(surveyId, slot);
        if (question.width() != 1) revert NoEstimator(slot);
        if (bucket >= counts.length) revert UnknownBucket(bucket);
        return rules.share(question, counts, bucket);
    }

    /// @inheritdoc IResults
    function meanOf(uint256 surveyId, uint256 slot) external view returns (Estimate memory) {
        (Question question, uint32[] memory counts) = _counted(surveyId, slot);
        return rules.mean(question, counts);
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
        survey.store(terms);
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

    /// @dev A trustee's key serves one survey, so one share never opens the responses of two.
    function _takeKeys(Terms calldata terms) private {
        for (uint256 place = 0; place < terms.acceptances.length; ++place) {
            Acceptance calldata acceptance = terms.acceptances[place];
            mapping(uint256 keyY => bool) storage isTaken = _isKeyTaken[acceptance.trustee];
            if (isTaken[acceptance.key[1]]) revert AcceptanceUsed(place);
            isTaken[acceptance.key[1]] = true;
        }
    }

    /// @dev Works out once what every batch would otherwise have to.
    function _prepare(uint256 surveyId, Layout sizes) private {
        Parts storage parts = _parts[surveyId];
        parts.sizes = sizes;
        for (uint256 part = 0; part < sizes.partCount(); ++part) {
            // slither-disable-next-line calls-loop
            parts.combined[part] = batchVerifier.combine(_surveys[surveyId].signalsOf(part));
            parts.commitments[part] = BabyJubjub.identity();
        }
    }

    function _amended(Survey storage survey) private {
        survey.isAmended = true;
        ++_eventCount;
    }

    function _list(uint256 issuerId, uint256 surveyId) private {
        IQuestionnaires.Openings storage openings = _openings[issuerId];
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

    /// @dev Only for responses whose proofs hold.
    function _addCommitments(Parts storage parts, Response[] calldata responses, uint256[] memory chosen) private {
        Layout sizes = parts.sizes;
        for (uint256 part = 0; part < sizes.partCount(); ++part) {
            (Point memory sum, uint256 start) = (parts.commitments[part], sizes.startOf(part));
            for (uint256 i = 0; i < chosen.length; ++i) {
                _addCommitment(sum, responses[chosen[i]], start);
            }
            parts.commitments[part] = sum;
        }
    }

    /// @return The nullifiers' digest, with this response's added.
    function _accept(uint256 surveyId, uint256 position, bytes24 digest, Response calldata response)
        private
        returns (bytes24)
    {
        if (response.recipient == address(0)) revert NoRecipient();
        emit ResponseAccepted(
            surveyId, position, response.nullifier, response.recipient, response.relayer, response.parts
        );
        return bytes24(keccak256(abi.encodePacked(digest, uint128(response.nullifier))));
    }

    function _acceptBatch(uint256 surveyId, Response[] calldata responses, uint256[] memory chosen) private {
        uint256 first = _surveys[surveyId].responses;
        bytes24 digest = _surveys[surveyId].nullifierDigest;
        for (uint256 i = 0; i < chosen.length; ++i) {
            digest = _accept(surveyId, first + i, digest, responses[chosen[i]]);
        }
        _record(surveyId, chosen.length, digest);
    }

    /// @dev Stores that this many responses were accepted, all of which the survey has room for.
    function _record(uint256 surveyId, uint256 accepted, bytes24 digest) private {
        Survey storage survey = _surveys[surveyId];
        survey.responses += uint24(accepted);
        (survey.nullifierDigest, survey.lastResponseBlock) = (digest, uint48(block.number));
        _eventCount += uint128(accepted);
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

    function _revealed(uint256 surveyId) private view returns (Parts storage parts) {
        _existing(surveyId);
        parts = _parts[surveyId];
        if (parts.revealedAt == 0) revert NotRevealed(surveyId);
    }

    function _hasEnded(Survey storage survey) private view returns (bool) {
        // slither-disable-next-line timestamp
        return survey.responses == survey.maxResponses || block.timestamp >= survey.closesAt;
    }

    function _find(uint256 surveyId, uint256 slot) private view returns (Question, uint256, uint256) {
        Survey storage survey = _existing(surveyId);
        return rules.find(survey.signedWords, survey.slots, slot);
    }

    /// @dev A slot's mechanism and its histogram.
    function _counted(uint256 surveyId, uint256 slot) private view returns (Question, uint32[] memory) {
        Parts storage parts = _revealed(surveyId);
        (Question window, uint256 part, uint256 counter) = _find(surveyId, slot);
        return (window, rules.histogram(window, parts.totals[part], counter, _surveys[surveyId].responses));
    }

    function _price(Survey storage survey) private view returns (uint256) {
        return uint256(survey.reward) + survey.relayerFee;
    }

    function _feePayee(Response calldata response) private view returns (address) {
        return response.relayer == address(0) ? msg.sender : response.relayer;
    }

    /// @param start Where the part starts among the response's words. Its proof put the point on the curve.
    function _addCommitment(Point memory sum, Response calldata response, uint256 start) private pure {
        uint256[] calldata words = response.parts;
        unchecked {
            sum.add(words[start + PROOF_WORDS], words[start + PROOF_WORDS + 1], 1);
        }
    }

    function _checkPlaces(uint256 maxResponses) private pure {
        if (maxResponses > Counters.MOST_RESPONSES) revert TooManyPlaces(Counters.MOST_RESPONSES);
    }
}
