// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Proxy} from "@openzeppelin/contracts/proxy/Proxy.sol";

import {ISurveys} from "../interfaces/ISurveys.sol";
import {Histograms, HistogramsLibrary} from "../libraries/Histograms.sol";
import {Question} from "../libraries/Question.sol";

/// @notice Surveys, with one more function that counts made-up responses without proofs or pay.
/// @dev Every other call runs the real code on this contract's storage, so the counters that an
/// indexer reconciles with stay true. The variables below must mirror Payments and Surveys.
contract Flood is Proxy {
    address private immutable _real;

    mapping(address => mapping(address => uint256)) private _credits;
    uint128 private _surveyCount;
    uint128 private _eventCount;
    mapping(uint256 surveyId => ISurveys.Survey) private _surveys;
    mapping(uint256 surveyId => Histograms) private _histograms;

    constructor(address real) {
        _real = real;
    }

    /// @notice Adds `count` responses, whose uniform answers depend only on `seed` and position.
    function flood(uint256 surveyId, uint24 count, uint256 seed) external {
        ISurveys.Survey storage survey = _surveys[surveyId];
        uint24 first = survey.responses;
        require(first + count <= survey.maxResponses && block.timestamp < survey.closesAt);
        survey.responses = first + count;
        _eventCount += count;

        uint256[4] memory answerCounts;
        for (uint256 slot = 0; slot < 4; ++slot) {
            // An unused slot has the one answer 0.
            answerCounts[slot] = survey.questions[slot].isUsed() ? survey.questions[slot].answerCount() : 1;
        }

        uint256 starts = HistogramsLibrary.startsOf(survey.questions);
        ISurveys.Response memory response;
        for (uint256 position = first; position < first + count; ++position) {
            _invent(response, answerCounts, seed, position);
            _histograms[surveyId].add(response.answers, starts);
            emit ISurveys.ResponseAccepted(surveyId, position, response);
        }
    }

    function _invent(
        ISurveys.Response memory response,
        uint256[4] memory answerCounts,
        uint256 seed,
        uint256 position
    ) private pure {
        uint256 random = uint256(keccak256(abi.encode(seed, position)));
        uint256 answers = 0;
        for (uint256 slot = 0; slot < 4; ++slot) {
            answers |= (uint32(random >> (32 * slot)) % answerCounts[slot]) << (8 * slot);
        }
        response.proof[position % 8] = random;
        response.nullifier = random >> 3;
        response.answers = uint32(answers);
        response.recipient = address(uint160(random >> 96));
    }

    function _implementation() internal view override returns (address) {
        return _real;
    }
}
