// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {ISurveys} from "../interfaces/ISurveys.sol";
import {IBatchVerifier, IVerifier} from "../interfaces/IVerifiers.sol";
import {Field} from "./Field.sol";
import {Question} from "./Question.sol";

/// @title Puts responses to the verifiers
library Proofs {
    // An invalid point makes a precompile burn all the gas that it is given. The caps are about
    // twice today's cost, so that a repricing of the precompiles doesn't strand open surveys.
    uint256 private constant BASE_GAS_CAP = 500_000;
    uint256 private constant GAS_CAP_PER_PROOF = 100_000;

    uint256 private constant CLAIM_WORDS = 10;

    function verifyOne(
        IVerifier verifier,
        ISurveys.Survey storage survey,
        ISurveys.Response calldata response
    ) internal view returns (bool) {
        if (!_isCanonical(response)) return false;
        // These are all static types, so they encode exactly as verifyProof's arguments do.
        // slither-disable-next-line low-level-calls
        (bool ran, bytes memory verdict) = address(verifier).staticcall{gas: BASE_GAS_CAP}(
            abi.encodeWithSelector(
                IVerifier.verifyProof.selector,
                response.proof,
                response.nullifier,
                _payload(response),
                _sharedInputs(survey)
            )
        );
        return ran && abi.decode(verdict, (bool));
    }

    /// @param chosen Positions in `responses`, of which the first `count` are verified.
    function verifyMany(
        IBatchVerifier verifier,
        ISurveys.Survey storage survey,
        ISurveys.Response[] calldata responses,
        uint256[] memory chosen,
        uint256 count
    ) internal view returns (bool) {
        uint256[] memory claims = new uint256[](count * CLAIM_WORDS);
        for (uint256 i = 0; i < count; ++i) {
            ISurveys.Response calldata response = responses[chosen[i]];
            if (!_isCanonical(response)) return false;
            uint256 payload = _payload(response);
            // A response starts with its proof and its nullifier: nine of the claim's ten words.
            // slither-disable-next-line assembly
            assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
                let claim := add(add(claims, 32), mul(i, 320))
                calldatacopy(claim, response, 288)
                mstore(add(claim, 288), payload)
            }
        }
        uint256 cap = BASE_GAS_CAP + count * GAS_CAP_PER_PROOF;
        try verifier.verifyBatch{gas: cap}(_sharedInputs(survey), claims) returns (bool valid) {
            return valid;
        } catch {
            return false;
        }
    }

    /// @dev The verifiers reduce A's second coordinate when they negate it, so they accept some
    /// values above the modulus. Other tools couldn't check such a proof again from its event.
    function _isCanonical(ISurveys.Response calldata response) private pure returns (bool) {
        return response.proof[1] < Field.BASE_ORDER;
    }

    /// @dev The answers, under the top 220 bits of a hash of who is paid.
    function _payload(ISurveys.Response calldata response) private pure returns (uint256) {
        (address recipient, address relayer) = (response.recipient, response.relayer);
        uint256 payees;
        // keccak256(abi.encode(recipient, relayer)), without allocating for each of a batch.
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            mstore(0, recipient)
            mstore(32, relayer)
            payees := keccak256(0, 64)
        }
        return (payees >> 36) << 32 | response.answers;
    }

    function _sharedInputs(ISurveys.Survey storage survey) private view returns (uint256[7] memory) {
        return [
            survey.issuerKeyHash,
            survey.statusRoot,
            survey.scope,
            Question.unwrap(survey.questions[0]),
            Question.unwrap(survey.questions[1]),
            Question.unwrap(survey.questions[2]),
            Question.unwrap(survey.questions[3])
        ];
    }
}
