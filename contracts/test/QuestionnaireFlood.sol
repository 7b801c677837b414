// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Proxy} from "@openzeppelin/contracts/proxy/Proxy.sol";

import {Asked, AskedLibrary} from "../v2/Asked.sol";
import {IQuestionnaires} from "../v2/IQuestionnaires.sol";
import {Counts, Tally} from "../v2/Tally.sol";

/// @notice Questionnaires, with more functions that count made-up responses without proofs or pay.
/// @dev Every other call runs the real code on this contract's storage, so the counters that an
/// indexer reconciles with stay true. It keeps the histograms itself, so only the first variables
/// of Payments and Questionnaires need mirroring.
contract QuestionnaireFlood is Proxy {
    address private immutable _real;

    mapping(address => mapping(address => uint256)) private _credits;
    uint128 private _surveyCount;
    uint128 private _eventCount;
    mapping(uint256 surveyId => IQuestionnaires.Survey) private _surveys;
    uint256[100] private _restOfTheRealStorage;
    mapping(uint256 surveyId => Counts) private _counts;

    constructor(address real) {
        _real = real;
    }

    /// @notice Adds `count` responses, whose answers depend only on `seed` and position.
    function flood(uint256 surveyId, uint24 count, uint256 seed) external {
        IQuestionnaires.Survey storage survey = _surveys[surveyId];
        uint256 first = survey.responses;
        require(first + count <= survey.maxResponses && block.timestamp < survey.closesAt);

        Asked memory asked = AskedLibrary.load(survey);
        if (first == 0) _counts[surveyId].layOut(asked);
        uint256[3] memory sizes = [_sizes(asked, 0, 4), _sizes(asked, 4, 28), _sizes(asked, 28, 52)];
        IQuestionnaires.Response[] memory responses = new IQuestionnaires.Response[](count);
        for (uint256 i = 0; i < count; ++i) {
            _invent(responses[i], sizes, uint256(keccak256(abi.encode(seed, first + i))));
        }
        // The tally reads responses from calldata.
        this.record(surveyId, responses);
    }

    function record(uint256 surveyId, IQuestionnaires.Response[] calldata responses) external {
        IQuestionnaires.Survey storage survey = _surveys[surveyId];
        (uint256 first, bytes24 digest) = (survey.responses, survey.nullifierDigest);
        Tally memory tally = _counts[surveyId].newTally();
        for (uint256 i = 0; i < responses.length; ++i) {
            tally.add(responses[i]);
            digest = bytes24(keccak256(abi.encodePacked(digest, uint128(responses[i].nullifier))));
            emit IQuestionnaires.ResponseAccepted(surveyId, first + i, responses[i]);
        }
        tally.addTo(_counts[surveyId]);
        survey.responses += uint24(responses.length);
        (survey.nullifierDigest, survey.lastResponseBlock) = (digest, uint48(block.number));
        _eventCount += uint128(responses.length);
    }

    function histogram(uint256 surveyId, uint256 slot) external view returns (uint32[] memory) {
        return _counts[surveyId].histogram(AskedLibrary.load(_surveys[surveyId]), slot);
    }

    /// @dev How many answers each of these slots has, a byte each, the first in the lowest.
    function _sizes(Asked memory asked, uint256 first, uint256 end) private pure returns (uint256 sizes) {
        for (uint256 slot = first; slot < end; ++slot) {
            sizes |= asked.answerCount(slot) << (8 * (slot - first));
        }
    }

    function _invent(IQuestionnaires.Response memory response, uint256[3] memory sizes, uint256 random)
        private
        pure
    {
        response.proof[random % 8] = random;
        response.nullifier = random >> 3;
        response.recipient = address(uint160(random >> 96));
        response.answers = uint32(_answers(sizes[0], random, 0));
        response.reports[0] = uint192(_answers(sizes[1], random, 1));
        response.reports[1] = uint192(_answers(sizes[2], random, 2));
    }

    /// @dev The digits of a hash in the mixed radix of `sizes`, so each is uniform.
    function _answers(uint256 sizes, uint256 random, uint256 word) private pure returns (uint256 answers) {
        assembly ("memory-safe") {
            mstore(0, random)
            mstore(32, word)
            let digits := keccak256(0, 64)
            for { let shift := 0 } sizes { shift := add(shift, 8) } {
                let size := and(sizes, 0xff)
                answers := or(answers, shl(shift, mod(digits, size)))
                digits := div(digits, size)
                sizes := shr(8, sizes)
            }
        }
    }

    function _implementation() internal view override returns (address) {
        return _real;
    }
}
