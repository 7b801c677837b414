// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Field} from "../libraries/Field.sol";
import {ISealedSurveys} from "./ISealedSurveys.sol";
import {
    CLAIM_HEAD_WORDS, ISealedBatchVerifier, ISealedVerifier, PART_OWN_SIGNALS, PART_SHARED_SIGNALS
} from "./ISealedVerifiers.sol";
import {FIXED_WORDS, LABEL_WORDS, Layout, MAX_PARTS, PROOF_WORDS} from "./Layout.sol";
import {Parts} from "./Parts.sol";

/// @title Turns sealed responses into the verifiers' arguments, and asks them
library SealedClaims {
    // An invalid point makes a precompile burn all the gas that it is given. The caps are about
    // twice today's cost, so that a repricing of the precompiles doesn't strand open surveys.
    uint256 private constant GAS_CAP_FOR_ONE = 1_200_000;
    uint256 private constant BATCH_BASE_GAS_CAP = 800_000;
    uint256 private constant GAS_CAP_PER_PROOF = 110_000;

    uint256 private constant PAYEES_BITS = 220;
    uint256 private constant FIRST_COUNTER_SIGNAL = CLAIM_HEAD_WORDS + FIXED_WORDS + LABEL_WORDS;
    /// @dev Where the ABI puts verifyBatch's array: after the layout, the points and this word itself.
    uint256 private constant CLAIMS_OFFSET = 32 * (2 + 2 * MAX_PARTS);

    /// @param response It must have as many words as the layout says.
    function verifyPart(
        ISealedVerifier verifier,
        uint256[PART_SHARED_SIGNALS] memory shared,
        ISealedSurveys.Response calldata response,
        Layout sizes,
        uint256 part
    ) internal view returns (bool) {
        uint256[] calldata words = response.parts[sizes.startOf(part):sizes.startOf(part + 1)];
        // The verifier reduces A's second coordinate when it negates it, so it accepts some values
        // above the modulus. Other tools couldn't check such a proof from its event.
        if (words[1] >= Field.BASE_ORDER) return false;

        uint256[PART_OWN_SIGNALS] memory own;
        (own[0], own[1]) = (response.nullifier, _payeesHash(response));
        uint256 leading = FIXED_WORDS + sizes.labelWords(part);
        for (uint256 i = 0; i < words.length - PROOF_WORDS; ++i) {
            own[i < leading ? CLAIM_HEAD_WORDS + i : FIRST_COUNTER_SIGNAL + i - leading] = words[PROOF_WORDS + i];
        }
        // verifyProof's arguments are all static, so they encode as these words back to back.
        bytes memory data = abi.encodePacked(verifier.verifyProof.selector, words[:PROOF_WORDS], own, shared);
        return _accepts(address(verifier), GAS_CAP_FOR_ONE, data);
    }

    /// @param chosen Positions in `responses`.
    function verifyMany(
        ISealedBatchVerifier verifier,
        Parts storage parts,
        ISealedSurveys.Response[] calldata responses,
        uint256[] memory chosen
    ) internal view returns (bool) {
        uint256 words = parts.sizes.responseWords();
        bytes memory data = _startCall(parts, chosen.length * (CLAIM_HEAD_WORDS + words));
        for (uint256 i = 0; i < chosen.length; ++i) {
            if (!_append(data, responses[chosen[i]], words)) return false;
        }
        uint256 gasCap = BATCH_BASE_GAS_CAP + chosen.length * parts.sizes.partCount() * GAS_CAP_PER_PROOF;
        return _accepts(address(verifier), gasCap, data);
    }

    function _accepts(address verifier, uint256 gasCap, bytes memory data) private view returns (bool ok) {
        // Solidity's own call would first copy the data, which for a batch is most of the memory in use.
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            ok := staticcall(gasCap, verifier, add(data, 32), mload(data), 0, 32)
            ok := and(ok, and(eq(returndatasize(), 32), eq(mload(0), 1)))
        }
    }

    /// @dev Encodes a call of verifyBatch up to its claims, with room after it for them.
    function _startCall(Parts storage parts, uint256 claimWords) private view returns (bytes memory data) {
        uint256[2][MAX_PARTS] memory combined;
        for (uint256 part = 0; part < parts.sizes.partCount(); ++part) {
            combined[part] = parts.combined[part];
        }
        data = abi.encodeWithSelector(
            ISealedBatchVerifier.verifyBatch.selector, parts.sizes, combined, CLAIMS_OFFSET, claimWords
        );
        // The data is the last thing allocated, so moving the free memory pointer lengthens its room.
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            mstore(0x40, add(mload(0x40), shl(5, claimWords)))
        }
    }

    /// @dev Adds a response's claim to the data, for which there must be room.
    /// @return fits Whether the response has as many words as the survey's parts take.
    function _append(bytes memory data, ISealedSurveys.Response calldata response, uint256 words)
        private
        pure
        returns (bool fits)
    {
        uint256[] calldata sent = response.parts;
        if (sent.length != words) return false;
        (uint256 nullifier, uint256 payees) = (response.nullifier, _payeesHash(response));
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            let claim := add(add(data, 32), mload(data))
            mstore(claim, nullifier)
            mstore(add(claim, 32), payees)
            calldatacopy(add(claim, 64), sent.offset, shl(5, words))
            mstore(data, add(mload(data), shl(5, add(CLAIM_HEAD_WORDS, words))))
        }
        return true;
    }

    /// @dev The top bits of keccak256(abi.encode(recipient, relayer)), with nothing allocated.
    function _payeesHash(ISealedSurveys.Response calldata response) private pure returns (uint256 hash) {
        // Solidity reverts as it reads an address that has bits beyond its type.
        (address recipient, address relayer) = (response.recipient, response.relayer);
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            mstore(0, recipient)
            mstore(32, relayer)
            hash := shr(sub(256, PAYEES_BITS), keccak256(0, 64))
        }
    }
}
