// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {CLAIM_HEAD_WORDS, ISealedBatchVerifier, PART_OWN_SIGNALS, PART_SHARED_SIGNALS} from "./ISealedVerifiers.sol";
import {FIXED_WORDS, LABEL_WORDS, Layout, MAX_COUNTER_WORDS, MAX_PARTS, PROOF_WORDS} from "./Layout.sol";
import {SEALED_KEY_WORDS, SealedKey} from "./SealedKey.sol";

/// @title Groth16 batch verification by a random linear combination, for responses in parts
/// @notice The method is QuestionnaireBatchVerifier's. Every part of every response has a factor of
/// its own, so n proofs take n + 3 pairings however they are divided among responses.
/// @dev The precompiles check that every point is on its curve and in its subgroup. They burn all
/// the gas that they are given when one isn't, so a caller should cap it.
contract SealedBatchVerifier is ISealedBatchVerifier, SealedKey {
    // Field.SCALAR_ORDER and Field.BASE_ORDER, which assembly can take only as literals.
    uint256 private constant R =
        21888242871839275222246405745257275088548364400416034343698204186575808495617;
    uint256 private constant Q =
        21888242871839275222246405745257275088696311157297823662689037894645226208583;

    // Word offsets in the key.
    uint256 private constant ALPHA = 0;
    uint256 private constant BETA = 2;
    uint256 private constant GAMMA = 6;
    uint256 private constant DELTA = 10;
    uint256 private constant CONSTANT_INPUT = 14;
    uint256 private constant OWN_INPUTS = CONSTANT_INPUT + 2;
    uint256 private constant SHARED_INPUTS = OWN_INPUTS + 2 * PART_OWN_SIGNALS;

    uint256 private constant FIRST_COUNTER_SIGNAL = CLAIM_HEAD_WORDS + FIXED_WORDS + LABEL_WORDS;

    // Byte offsets in a proof. A is first.
    uint256 private constant PROOF_B = 64;
    uint256 private constant PROOF_C = 192;

    uint256 private constant PAIR_WORDS = 6;
    uint256 private constant PAIR_BYTES = 192;

    /// @dev What has been gathered so far. In each sum, a term is weighted by its proof's factor.
    /// @param pairs (-factor * A, B) for each proof, and room for the key's three pairs.
    /// @param factors Their sum for each part.
    struct Batch {
        bytes32 seed;
        uint256 proofs;
        uint256[] pairs;
        uint256[MAX_PARTS] factors;
        uint256[PART_OWN_SIGNALS] signals;
        uint256[2] c;
    }

    constructor(uint256[SEALED_KEY_WORDS] memory key) SealedKey(key) {}

    /// @inheritdoc ISealedBatchVerifier
    function combine(uint256[PART_SHARED_SIGNALS] calldata shared) external view returns (uint256[2] memory sum) {
        uint256[SEALED_KEY_WORDS] memory key = verifyingKey();
        sum = _point(key, CONSTANT_INPUT);
        for (uint256 i = 0; i < PART_SHARED_SIGNALS; ++i) {
            if (shared[i] >= R || !_addMultiple(sum, _point(key, SHARED_INPUTS + 2 * i), shared[i])) {
                revert InvalidSignal(i);
            }
        }
    }

    /// @inheritdoc ISealedBatchVerifier
    function verifyBatch(Layout sizes, uint256[2][MAX_PARTS] calldata combined, uint256[] calldata claims)
        external
        view
        returns (bool)
    {
        uint256 stride = CLAIM_HEAD_WORDS + sizes.responseWords();
        uint256 parts = sizes.partCount();
        if (parts == 0 || claims.length == 0 || claims.length % stride != 0) return false;

        // slither-disable-next-line uninitialized-local
        Batch memory batch;
        batch.seed = keccak256(msg.data);
        batch.pairs = new uint256[]((claims.length * parts / stride + 3) * PAIR_WORDS);
        for (uint256 part = 0; part < parts; ++part) {
            if (sizes.counterWords(part) > MAX_COUNTER_WORDS) return false;
            if (!_addPart(batch, claims, sizes, part)) return false;
        }
        return _addKeyPairs(batch, combined) && _pairingIsOne(batch.pairs);
    }

    /// @dev Gathers one part of every claim. It stops at the first failure, after which a precompile
    /// may have left very little gas.
    function _addPart(Batch memory batch, uint256[] calldata claims, Layout sizes, uint256 part)
        private
        view
        returns (bool)
    {
        unchecked {
            // In bytes: the next claim in the calldata, the end of the last, and a claim's length.
            (uint256 claim, uint256 end) = _span(claims);
            uint256 stride = 32 * (CLAIM_HEAD_WORDS + sizes.responseWords());
            uint256 start = 32 * (CLAIM_HEAD_WORDS + sizes.startOf(part));
            uint256 leading = FIXED_WORDS + sizes.labelWords(part);
            uint256 counters = sizes.counterWords(part);
            for (; claim < end; claim += stride) {
                uint256 factor = _nextFactor(batch);
                batch.factors[part] += factor;
                if (!_addSignals(batch.signals, claim, claim + start + 32 * PROOF_WORDS, leading, counters, factor)) {
                    return false;
                }
                if (!_addProof(batch, claim + start, factor)) return false;
                ++batch.proofs;
            }
        }
        return true;
    }

    /// @dev Writes (-factor * A, B) as the next pair, and adds factor * C to its sum.
    /// @param proof Its offset in the calldata.
    function _addProof(Batch memory batch, uint256 proof, uint256 factor) private view returns (bool ok) {
        (uint256[] memory pairs, uint256 index, uint256[2] memory sumOfC) = (batch.pairs, batch.proofs, batch.c);
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            // Multiplies the point at `point` in place, and overwrites the word after it.
            // slither-disable-next-line assembly
            function scale(point, scalar) -> success {
                success := eq(scalar, 1)
                if iszero(success) {
                    mstore(add(point, 64), scalar)
                    success := staticcall(gas(), 7, point, 96, point, 64)
                }
            }

            let pair := add(add(pairs, 32), mul(PAIR_BYTES, index))
            for {} 1 {} {
                // sumOfC += factor * C, worked out in the space that this pair will then fill.
                calldatacopy(pair, add(proof, PROOF_C), 64)
                if iszero(scale(pair, factor)) { break }
                mcopy(add(pair, 64), sumOfC, 64)
                if iszero(staticcall(gas(), 6, pair, 128, sumOfC, 64)) { break }

                // Negating would reduce a y above the modulus, which other tools refuse.
                let y := calldataload(add(proof, 32))
                if iszero(lt(y, Q)) { break }
                mstore(pair, calldataload(proof))
                mstore(add(pair, 32), mod(sub(Q, y), Q))
                ok := scale(pair, factor)
                calldatacopy(add(pair, 64), add(proof, PROOF_B), 128)
                break
            }
        }
    }

    /// @dev Writes the three pairs that the proofs share, after their own.
    function _addKeyPairs(Batch memory batch, uint256[2][MAX_PARTS] calldata combined)
        private
        view
        returns (bool ok)
    {
        uint256[SEALED_KEY_WORDS] memory key = verifyingKey();
        // Each sum starts at (0, 0), the point at infinity.
        // slither-disable-next-line uninitialized-local
        uint256[2] memory alpha;
        // slither-disable-next-line uninitialized-local
        uint256[2] memory inputs;
        uint256 factors = 0;
        ok = true;
        for (uint256 part = 0; ok && part < MAX_PARTS; ++part) {
            factors += batch.factors[part];
            ok = _addMultiple(inputs, combined[part], batch.factors[part]);
        }
        for (uint256 i = 0; ok && i < PART_OWN_SIGNALS; ++i) {
            ok = _addMultiple(inputs, _point(key, OWN_INPUTS + 2 * i), batch.signals[i]);
        }
        ok = ok && _addMultiple(alpha, _point(key, ALPHA), factors);
        _writePair(batch.pairs, batch.proofs, alpha, key, BETA);
        _writePair(batch.pairs, batch.proofs + 1, inputs, key, GAMMA);
        _writePair(batch.pairs, batch.proofs + 2, batch.c, key, DELTA);
    }

    /// @dev sum += scalar * point
    function _addMultiple(uint256[2] memory sum, uint256[2] memory point, uint256 scalar)
        private
        view
        returns (bool ok)
    {
        // An unused word adds nothing.
        if (scalar == 0) return true;
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            let scratch := mload(0x40)
            mcopy(scratch, point, 64)
            mstore(add(scratch, 64), scalar)
            ok := 1
            if gt(scalar, 1) { ok := staticcall(gas(), 7, scratch, 96, scratch, 64) }
            mcopy(add(scratch, 64), sum, 64)
            ok := and(ok, staticcall(gas(), 6, scratch, 128, sum, 64))
        }
    }

    function _pairingIsOne(uint256[] memory pairs) private view returns (bool ok) {
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            ok := staticcall(gas(), 8, add(pairs, 32), mul(32, mload(pairs)), 0, 32)
            ok := and(ok, eq(mload(0), 1))
        }
    }

    /// @dev Adds a multiple of a part's own signals to their sums.
    /// @param claim The offset in the calldata of the nullifier and the payees' hash.
    /// @param sent That of the words after the proof: `leading` of them, and then `counters`.
    /// @return inField Whether every signal is below the field's order.
    function _addSignals(
        uint256[PART_OWN_SIGNALS] memory sums,
        uint256 claim,
        uint256 sent,
        uint256 leading,
        uint256 counters,
        uint256 factor
    ) private pure returns (bool inField) {
        uint256 firstCounter = 32 * FIRST_COUNTER_SIGNAL;
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            // slither-disable-next-line assembly
            function addRun(sum, signal, count, scalar) -> allInField {
                allInField := 1
                for { let last := add(sum, shl(5, count)) } lt(sum, last) { sum := add(sum, 32) } {
                    let value := calldataload(signal)
                    allInField := and(allInField, lt(value, R))
                    mstore(sum, addmod(mload(sum), mulmod(scalar, value, R), R))
                    signal := add(signal, 32)
                }
            }

            inField := addRun(sums, claim, CLAIM_HEAD_WORDS, factor)
            inField := and(inField, addRun(add(sums, shl(5, CLAIM_HEAD_WORDS)), sent, leading, factor))
            inField := and(inField, addRun(add(sums, firstCounter), add(sent, shl(5, leading)), counters, factor))
        }
    }

    /// @dev The first factor is 1, and the others are 128 bits of a hash of the whole call.
    function _nextFactor(Batch memory batch) private pure returns (uint256 factor) {
        (bytes32 seed, uint256 index) = (batch.seed, batch.proofs);
        if (index == 0) return 1;
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            mstore(0, seed)
            mstore(32, index)
            factor := shr(128, keccak256(0, 64))
        }
    }

    function _span(uint256[] calldata words) private pure returns (uint256 start, uint256 end) {
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            start := words.offset
            end := add(start, shl(5, words.length))
        }
    }

    function _point(uint256[SEALED_KEY_WORDS] memory key, uint256 offset) private pure returns (uint256[2] memory) {
        return [key[offset], key[offset + 1]];
    }

    function _writePair(
        uint256[] memory pairs,
        uint256 index,
        uint256[2] memory g1,
        uint256[SEALED_KEY_WORDS] memory key,
        uint256 g2Offset
    ) private pure {
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            let pair := add(add(pairs, 32), mul(PAIR_BYTES, index))
            mcopy(pair, g1, 64)
            mcopy(add(pair, 64), add(key, mul(32, g2Offset)), 128)
        }
    }
}
