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
    uint256 private constant GAS_CAP_FOR_ONE = 700_000;
    uint256 private constant BATCH_BASE_GAS_CAP = 400_000;
    uint256 private constant GAS_CAP_PER_PROOF = 100_000;

    uint256 private constant CLAIM_BYTES = 12 * 32;
    /// @dev Where the ABI puts verifyBatch's array: after the point, and this word itself.
    uint256 private constant CLAIMS_OFFSET = 96;

    /// @dev A response starts with its proof and its nullifier, and so does a claim.
    uint256 private constant COPIED_BYTES = 9 * 32;
    uint256 private constant PAYEES_BITS = 220;
    uint256 private constant ANSWERS_BITS = 32;

    function verifyOne(
        IQuestionnaireVerifier verifier,
        Asked memory asked,
        IQuestionnaires.Response calldata response
    ) internal view returns (bool) {
        bytes memory claim = new bytes(CLAIM_BYTES);
        // verifyProof's arguments are all static, so they encode as these words back to back.
        return _write(claim, 0, response)
            && _accepts(
                address(verifier),
                GAS_CAP_FOR_ONE,
                abi.encodePacked(verifier.verifyProof.selector, claim, asked.signals)
            );
    }

    /// @param combined What the verifier's `combine` gave for the survey.
    /// @param chosen Positions in `responses`.
    function verifyMany(
        IQuestionnaireBatchVerifier verifier,
        uint256[2] storage combined,
        IQuestionnaires.Response[] calldata responses,
        uint256[] memory chosen
    ) internal view returns (bool) {
        uint256 count = chosen.length;
        bytes memory claims = new bytes(count * CLAIM_BYTES);
        for (uint256 i = 0; i < count; ++i) {
            if (!_write(claims, i, responses[chosen[i]])) return false;
        }
        // Encoded here, since Solidity would copy an array of words one at a time.
        bytes memory data = abi.encodePacked(
            verifier.verifyBatch.selector, combined[0], combined[1], CLAIMS_OFFSET, count * CLAIM_WORDS, claims
        );
        return _accepts(address(verifier), BATCH_BASE_GAS_CAP + count * GAS_CAP_PER_PROOF, data);
    }

    function _accepts(address verifier, uint256 gasCap, bytes memory data) private view returns (bool) {
        // slither-disable-next-line low-level-calls
        (bool ran, bytes memory verdict) = verifier.staticcall{gas: gasCap}(data);
        return ran && abi.decode(verdict, (bool));
    }

    /// @param place Which of the claims to write. There must be room for it.
    /// @return isCanonical The verifiers reduce A's second coordinate when they negate it, so they
    /// accept some values above the modulus. Other tools couldn't check such a proof from its event.
    function _write(bytes memory claims, uint256 place, IQuestionnaires.Response calldata response)
        private
        pure
        returns (bool isCanonical)
    {
        // Solidity reverts as it reads any of these that has bits beyond its type.
        (address recipient, address relayer) = (response.recipient, response.relayer);
        (uint256 answers, uint256 earlier, uint256 later) =
            (response.answers, response.reports[0], response.reports[1]);
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            let claim := add(add(claims, 32), mul(CLAIM_BYTES, place))
            calldatacopy(claim, response, COPIED_BYTES)
            // keccak256(abi.encode(recipient, relayer)), without allocating for each of a batch.
            mstore(0, recipient)
            mstore(32, relayer)
            let payees := shr(sub(256, PAYEES_BITS), keccak256(0, 64))
            let payload := add(claim, COPIED_BYTES)
            mstore(payload, or(shl(ANSWERS_BITS, payees), answers))
            mstore(add(payload, 32), earlier)
            mstore(add(payload, 64), later)
        }
        return response.proof[1] < Field.BASE_ORDER;
    }
}
