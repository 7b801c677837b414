// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {IBatchVerifier} from "./interfaces/IVerifiers.sol";

/// @title Groth16 batch verification by a random linear combination
/// @notice Each proof must satisfy e(-A, B) e(alpha, beta) e(inputs, gamma) e(C, delta) = 1.
/// Raising equation i to a factor r_i and multiplying them all leaves n + 3 pairings:
///
///     prod e(-r_i A_i, B_i) e(sum r_i alpha, beta) e(sum r_i inputs_i, gamma) e(sum r_i C_i, delta)
///
/// r_0 is 1, and the others are 128 bits of a hash of the whole call. If only proof 0 is bad, the
/// product can't be 1. If another is, at most one value of its factor makes it 1.
/// @dev The precompiles check that every point is on its curve and in its subgroup. They burn all
/// the gas that they are given when one isn't, so a caller should cap it.
contract BatchVerifier is IBatchVerifier {
    // Field.SCALAR_ORDER and Field.BASE_ORDER, which assembly can take only as literals.
    uint256 private constant R =
        21888242871839275222246405745257275088548364400416034343698204186575808495617;
    uint256 private constant Q =
        21888242871839275222246405745257275088696311157297823662689037894645226208583;

    // Word offsets in the key: alpha; beta, gamma and delta; then ten points for the inputs.
    uint256 private constant ALPHA = 0;
    uint256 private constant BETA = 2;
    uint256 private constant GAMMA = 6;
    uint256 private constant DELTA = 10;
    uint256 private constant INPUTS = 14;
    uint256 private constant KEY_WORDS = 34;

    uint256 private constant CLAIM_WORDS = 10;
    uint256 private constant PAIR_WORDS = 6;

    // The key, word by word: Solidity has no immutable arrays, and storage costs 2,100 gas a word.
    uint256 private immutable _alphaX;
    uint256 private immutable _alphaY;
    uint256 private immutable _betaX1;
    uint256 private immutable _betaX0;
    uint256 private immutable _betaY1;
    uint256 private immutable _betaY0;
    uint256 private immutable _gammaX1;
    uint256 private immutable _gammaX0;
    uint256 private immutable _gammaY1;
    uint256 private immutable _gammaY0;
    uint256 private immutable _deltaX1;
    uint256 private immutable _deltaX0;
    uint256 private immutable _deltaY1;
    uint256 private immutable _deltaY0;
    uint256 private immutable _input0X;
    uint256 private immutable _input0Y;
    uint256 private immutable _input1X;
    uint256 private immutable _input1Y;
    uint256 private immutable _input2X;
    uint256 private immutable _input2Y;
    uint256 private immutable _input3X;
    uint256 private immutable _input3Y;
    uint256 private immutable _input4X;
    uint256 private immutable _input4Y;
    uint256 private immutable _input5X;
    uint256 private immutable _input5Y;
    uint256 private immutable _input6X;
    uint256 private immutable _input6Y;
    uint256 private immutable _input7X;
    uint256 private immutable _input7Y;
    uint256 private immutable _input8X;
    uint256 private immutable _input8Y;
    uint256 private immutable _input9X;
    uint256 private immutable _input9Y;

    /// @dev Sums over the batch, each term weighted by its proof's factor.
    struct Sums {
        uint256 factors;
        uint256 nullifiers;
        uint256 payloads;
        uint256[2] c;
    }

    /// @param key The verifying key in the precompiles' order, laid out as above.
    constructor(uint256[KEY_WORDS] memory key) {
        (_alphaX, _alphaY) = (key[0], key[1]);
        (_betaX1, _betaX0, _betaY1, _betaY0) = (key[2], key[3], key[4], key[5]);
        (_gammaX1, _gammaX0, _gammaY1, _gammaY0) = (key[6], key[7], key[8], key[9]);
        (_deltaX1, _deltaX0, _deltaY1, _deltaY0) = (key[10], key[11], key[12], key[13]);
        (_input0X, _input0Y, _input1X, _input1Y) = (key[14], key[15], key[16], key[17]);
        (_input2X, _input2Y, _input3X, _input3Y) = (key[18], key[19], key[20], key[21]);
        (_input4X, _input4Y, _input5X, _input5Y) = (key[22], key[23], key[24], key[25]);
        (_input6X, _input6Y, _input7X, _input7Y) = (key[26], key[27], key[28], key[29]);
        (_input8X, _input8Y, _input9X, _input9Y) = (key[30], key[31], key[32], key[33]);
    }

    /// @inheritdoc IBatchVerifier
    function verifyBatch(uint256[7] calldata shared, uint256[] calldata claims)
        external
        view
        returns (bool)
    {
        uint256 count = claims.length / CLAIM_WORDS;
        if (count == 0 || claims.length % CLAIM_WORDS != 0) return false;
        for (uint256 i = 0; i < 7; ++i) {
            if (shared[i] >= R) return false;
        }

        uint256[] memory pairs = new uint256[]((count + 3) * PAIR_WORDS);
        // slither-disable-next-line uninitialized-local
        Sums memory sums;
        return _addClaims(claims, keccak256(msg.data), pairs, sums)
            && _addKeyPairs(shared, sums, pairs, count) && _pairingIsOne(pairs);
    }

    /// @notice The key that this contract was made with.
    function verifyingKey() public view returns (uint256[KEY_WORDS] memory key) {
        (key[0], key[1]) = (_alphaX, _alphaY);
        (key[2], key[3], key[4], key[5]) = (_betaX1, _betaX0, _betaY1, _betaY0);
        (key[6], key[7], key[8], key[9]) = (_gammaX1, _gammaX0, _gammaY1, _gammaY0);
        (key[10], key[11], key[12], key[13]) = (_deltaX1, _deltaX0, _deltaY1, _deltaY0);
        (key[14], key[15], key[16], key[17]) = (_input0X, _input0Y, _input1X, _input1Y);
        (key[18], key[19], key[20], key[21]) = (_input2X, _input2Y, _input3X, _input3Y);
        (key[22], key[23], key[24], key[25]) = (_input4X, _input4Y, _input5X, _input5Y);
        (key[26], key[27], key[28], key[29]) = (_input6X, _input6Y, _input7X, _input7Y);
        (key[30], key[31], key[32], key[33]) = (_input8X, _input8Y, _input9X, _input9Y);
    }

    /// @dev Writes (-r_i A_i, B_i) for each claim, and adds the rest of the claim to `sums`. It
    /// stops at the first failure, after which a precompile may have left very little gas.
    function _addClaims(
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

            let pair := add(pairs, 32)
            let claim := claims.offset
            let end := add(claim, mul(32, claims.length))
            let sumOfC := mload(add(sums, 96))
            for { let factor := 1 } lt(claim, end) { claim := add(claim, 320) } {
                let nullifier := calldataload(add(claim, 256))
                let payload := calldataload(add(claim, 288))
                if iszero(and(lt(nullifier, R), lt(payload, R))) { break }
                mstore(sums, add(mload(sums), factor))
                mstore(add(sums, 32), addmod(mload(add(sums, 32)), mulmod(factor, nullifier, R), R))
                mstore(add(sums, 64), addmod(mload(add(sums, 64)), mulmod(factor, payload, R), R))

                // sumOfC += factor * C, worked out in the space that this pair will then fill.
                calldatacopy(pair, add(claim, 192), 64)
                if iszero(scale(pair, factor)) { break }
                mcopy(add(pair, 64), sumOfC, 64)
                if iszero(staticcall(gas(), 6, pair, 128, sumOfC, 64)) { break }

                // factor * -A, negated exactly as the exported verifier does it; then B.
                mstore(pair, calldataload(claim))
                mstore(add(pair, 32), mod(sub(Q, calldataload(add(claim, 32))), Q))
                if iszero(scale(pair, factor)) { break }
                calldatacopy(add(pair, 64), add(claim, 64), 128)
                pair := add(pair, 192)

                mstore(0, seed)
                mstore(32, sub(claim, claims.offset))
                factor := shr(128, keccak256(0, 64))
            }
            ok := eq(claim, end)
        }
    }

    /// @dev Writes the three pairs that the claims share, after the `count` of their own.
    function _addKeyPairs(
        uint256[7] calldata shared,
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
        ok = _addMultiple(alpha, key, ALPHA, sums.factors)
            && _addMultiple(inputs, key, INPUTS, sums.factors)
            && _addMultiple(inputs, key, INPUTS + 2, sums.nullifiers)
            && _addMultiple(inputs, key, INPUTS + 4, sums.payloads);
        for (uint256 i = 0; ok && i < 7; ++i) {
            ok = _addMultiple(inputs, key, INPUTS + 6 + 2 * i, mulmod(shared[i], sums.factors, R));
        }
        _writePair(pairs, count, alpha, key, BETA);
        _writePair(pairs, count + 1, inputs, key, GAMMA);
        _writePair(pairs, count + 2, sums.c, key, DELTA);
    }

    /// @dev sum += scalar * (the key's point at `offset`)
    function _addMultiple(
        uint256[2] memory sum,
        uint256[KEY_WORDS] memory key,
        uint256 offset,
        uint256 scalar
    ) private view returns (bool ok) {
        // An unused question adds nothing.
        if (scalar == 0) return true;
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            let scratch := mload(0x40)
            mcopy(scratch, add(key, mul(32, offset)), 64)
            mstore(add(scratch, 64), scalar)
            ok := 1
            if gt(scalar, 1) { ok := staticcall(gas(), 7, scratch, 96, scratch, 64) }
            mcopy(add(scratch, 64), sum, 64)
            ok := and(ok, staticcall(gas(), 6, scratch, 128, sum, 64))
        }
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
            let pair := add(add(pairs, 32), mul(192, index))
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
