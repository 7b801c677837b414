// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Field} from "../libraries/Field.sol";
import {Asked} from "./Asked.sol";
import {
    CLAIM_WORDS, IQuestionnaireBatchVerifier, IQuestionnaireVerifier
} from "./IQuestionnaireVerifiers.sol";
import {IQuestionnaires} from "./IQuestionnaires.sol";

/// @title Turns responses into the verifiers' arguments, and asks them
library Claims {
    // An invalid point makes a precompile burn all the gas that it is given. The caps are about
    // twice today's cost, so that a repricing of the precompiles doesn't strand open surveys.
    uint256 private constant BASE_GAS_CAP = 700_000;
    uint256 private constant GAS_CAP_PER_PROOF = 100_000;

    /// @dev A response starts with its proof and its nullifier, and so does a claim.
    uint256 private constant COPIED_WORDS = 9;
    uint256 private constant PAYEES_BITS = 220;
    uint256 private constant ANSWERS_BITS = 32;

    function verifyOne(
        IQuestionnaireVerifier verifier,
        Asked memory asked,
        IQuestionnaires.Response calldata response
    ) internal view returns (bool) {
        uint256[] memory claim = new uint256[](CLAIM_WORDS);
        if (!_write(claim, 0, response)) return false;
        // verifyProof's arguments are all static, so they encode as these words back to back.
        // slither-disable-next-line low-level-calls
        (bool ran, bytes memory verdict) = address(verifier).staticcall{gas: BASE_GAS_CAP}(
            abi.encodePacked(IQuestionnaireVerifier.verifyProof.selector, claim, asked.signals)
        );
        return ran && abi.decode(verdict, (bool));
    }

    /// @param chosen Positions in `responses`.
    function verifyMany(
        IQuestionnaireBatchVerifier verifier,
        Asked memory asked,
        IQuestionnaires.Response[] calldata responses,
        uint256[] memory chosen
    ) internal view returns (bool) {
        uint256[] memory claims = new uint256[](chosen.length * CLAIM_WORDS);
        for (uint256 i = 0; i < chosen.length; ++i) {
            if (!_write(claims, i * CLAIM_WORDS, responses[chosen[i]])) return false;
        }
        uint256 cap = BASE_GAS_CAP + chosen.length * GAS_CAP_PER_PROOF;
        try verifier.verifyBatch{gas: cap}(asked.signals, claims) returns (bool valid) {
            return valid;
        } catch {
            return false;
        }
    }

    /// @return isCanonical The verifiers reduce A's second coordinate when they negate it, so they
    /// accept some values above the modulus. Other tools couldn't check such a proof from its event.
    function _write(uint256[] memory claims, uint256 start, IQuestionnaires.Response calldata response)
        private
        pure
        returns (bool isCanonical)
    {
        (address recipient, address relayer) = (response.recipient, response.relayer);
        uint256 payees;
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            calldatacopy(add(add(claims, 32), mul(32, start)), response, mul(32, COPIED_WORDS))
            // keccak256(abi.encode(recipient, relayer)), without allocating for each of a batch.
            mstore(0, recipient)
            mstore(32, relayer)
            payees := keccak256(0, 64)
        }
        unchecked {
            uint256 payload = start + COPIED_WORDS;
            claims[payload] = (payees >> (256 - PAYEES_BITS)) << ANSWERS_BITS | response.answers;
            claims[payload + 1] = response.reports[0];
            claims[payload + 2] = response.reports[1];
        }
        return response.proof[1] < Field.BASE_ORDER;
    }
}
