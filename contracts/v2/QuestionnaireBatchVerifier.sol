// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {
    CLAIM_WORDS, IQuestionnaireBatchVerifier, OWN_SIGNALS, SHARED_SIGNALS
} from "./IQuestionnaireVerifiers.sol";
import {KEY_WORDS, QuestionnaireKey} from "./QuestionnaireKey.sol";

/// @title Groth16 batch verification by a random linear combination, for 20 public signals
/// @notice Each proof must satisfy e(-A, B) e(alpha, beta) e(inputs, gamma) e(C, delta) = 1.
/// Raising equation i to a factor r_i and multiplying them all leaves n + 3 pairings:
///
///     prod e(-r_i A_i, B_i) e(sum r_i alpha, beta) e(sum r_i inputs_i, gamma) e(sum r_i C_i, delta)
///
/// r_0 is 1, and the others are 128 bits of a hash of the whole call. If only proof 0 is bad, the
/// product can't be 1. If another is, at most one value of its factor makes it 1.
/// The signals that a survey's responses share are combined once, and not for each batch.
/// @dev The precompiles check that every point is on its curve and in its subgroup. They burn all
/// the gas that they are given when one isn't, so a caller should cap it.
contract QuestionnaireBatchVerifier is IQuestionnaireBatchVerifier, QuestionnaireKey {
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
    uint256 private constant SHARED_INPUTS = OWN_INPUTS + 2 * OWN_SIGNALS;

    // Byte offsets in a claim. A is first.
    uint256 private constant CLAIM_B = 64;
    uint256 private constant CLAIM_C = 192;
    uint256 private constant CLAIM_SIGNALS = 256;
    uint256 private constant CLAIM_BYTES = 384;

    uint256 private constant PAIR_WORDS = 6;
    uint256 private constant PAIR_BYTES = 192;

    /// @dev Sums over the batch, each term weighted by its proof's factor.
    struct Sums {
        uint256 factors;
        uint256[OWN_SIGNALS] signals;
        uint256[2] c;
    }

    constructor(uint256[KEY_WORDS] memory key) QuestionnaireKey(key) {}

    /// @inheritdoc IQuestionnaireBatchVerifier
    function combine(uint256[SHARED_SIGNALS] calldata shared) external view returns (uint256[2] memory sum) {
        uint256[KEY_WORDS] memory key = verifyingKey();
        sum = _point(key, CONSTANT_INPUT);
        for (uint256 i = 0; i < SHARED_SIGNALS; ++i) {
            if (shared[i] >= R || !_addMultiple(sum, _point(key, SHARED_INPUTS + 2 * i), shared[i])) {
                revert InvalidSignal(i);
            }
        }
    }

    /// @inheritdoc IQuestionnaireBatchVerifier
    function verifyBatch(uint256[2] calldata combined, uint256[] calldata claims)
        external
        view
        returns (bool)
    {
        uint256 count = claims.length / CLAIM_WORDS;
        if (count == 0 || claims.length % CLAIM_WORDS != 0) return false;

        uint256[] memory pairs = new uint256[]((count + 3) * PAIR_WORDS);
        // slither-disable-next-line uninitialized-local
        Sums memory sums;
        return _addClaims(claims, keccak256(msg.data), pairs, sums)
            && _addKeyPairs(combined, sums, pairs, count) && _pairingIsOne(pairs);
    }

    /// @dev Writes (-r_i A_i, B_i) for each claim, and adds the rest of the claim to `sums`. It
    /// stops at the first failure, after which a precompile may have left very little gas.
    function _addClaims( // solhint-disable-line function-max-lines
        uint256[] calldata claims,
        bytes32 seed,
        uint256[] memory pairs,
        Sums memory sums
    ) private view returns (bool ok) {
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            // Multiplies the point at `point` in place, and overwrites the word after it.
            // slither-disable-next-line assembly
            function scale(point, factor) -> success {
                success := eq(factor, 1)
                if iszero(success) {
                    mstore(add(point, 64), factor)
                    success := staticcall(gas(), 7, point, 96, point, 64)
                }
            }

            // Adds a multiple of a claim's own signals to their sums, if all are in the field.
            // slither-disable-next-line assembly
            function addSignals(total, signal, factor) -> inField {
                inField := 1
                for { let last := add(total, mul(32, OWN_SIGNALS)) } lt(total, last) {} {
                    let value := calldataload(signal)
                    inField := and(inField, lt(value, R))
                    mstore(total, addmod(mload(total), mulmod(factor, value, R), R))
                    total := add(total, 32)
                    signal := add(signal, 32)
                }
            }

            let pair := add(pairs, 32)
            let claim := claims.offset
            let end := add(claim, mul(32, claims.length))
            let sumOfC := mload(add(sums, 64))
            for { let factor := 1 } lt(claim, end) { claim := add(claim, CLAIM_BYTES) } {
                if iszero(addSignals(mload(add(sums, 32)), add(claim, CLAIM_SIGNALS), factor)) { break }
                mstore(sums, add(mload(sums), factor))

                // sumOfC += factor * C, worked out in the space that this pair will then fill.
                calldatacopy(pair, add(claim, CLAIM_C), 64)
                if iszero(scale(pair, factor)) { break }
                mcopy(add(pair, 64), sumOfC, 64)
                if iszero(staticcall(gas(), 6, pair, 128, sumOfC, 64)) { break }

                // factor * -A, negated exactly as the exported verifier does it; then B.
                mstore(pair, calldataload(claim))
                mstore(add(pair, 32), mod(sub(Q, calldataload(add(claim, 32))), Q))
                if iszero(scale(pair, factor)) { break }
                calldatacopy(add(pair, 64), add(claim, CLAIM_B), 128)
                pair := add(pair, PAIR_BYTES)

                mstore(0, seed)
                mstore(32, sub(claim, claims.offset))
                factor := shr(128, keccak256(0, 64))
            }
            ok := eq(claim, end)
        }
    }

    /// @dev Writes the three pairs that the claims share, after the `count` of their own.
    function _addKeyPairs(
        uint256[2] calldata combined,
        Sums memory sums,
        uint256[] memory pairs,
        uint256 count
    ) private view returns (bool ok) {
        uint256[KEY_WORDS] memory key = verifyingKey();
        // Each sum starts at (0, 0), the point at infinity.
        // slither-disable-next-line uninitialized-local
        uint256[2] memory alpha;
        // slither-disable-next-line uninitialized-local
        uint256[2] memory inputs;
        ok = _addMultiple(alpha, _point(key, ALPHA), sums.factors)
            && _addMultiple(inputs, combined, sums.factors);
        for (uint256 i = 0; ok && i < OWN_SIGNALS; ++i) {
            ok = _addMultiple(inputs, _point(key, OWN_INPUTS + 2 * i), sums.signals[i]);
        }
        _writePair(pairs, count, alpha, key, BETA);
        _writePair(pairs, count + 1, inputs, key, GAMMA);
        _writePair(pairs, count + 2, sums.c, key, DELTA);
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

    function _point(uint256[KEY_WORDS] memory key, uint256 offset) private pure returns (uint256[2] memory) {
        return [key[offset], key[offset + 1]];
    }

    function _writePair(
        uint256[] memory pairs,
        uint256 index,
        uint256[2] memory g1,
        uint256[KEY_WORDS] memory key,
        uint256 g2Offset
    ) private pure {
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            let pair := add(add(pairs, 32), mul(PAIR_BYTES, index))
            mcopy(pair, g1, 64)
            mcopy(add(pair, 64), add(key, mul(32, g2Offset)), 128)
        }
    }

    function _pairingIsOne(uint256[] memory pairs) private view returns (bool ok) {
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            ok := staticcall(gas(), 8, add(pairs, 32), mul(32, mload(pairs)), 0, 32)
            ok := and(ok, eq(mload(0), 1))
        }
    }
}
