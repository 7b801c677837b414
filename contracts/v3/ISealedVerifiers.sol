// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Layout, MAX_PARTS} from "./Layout.sol";

/// @dev A part's own public signals: the nullifier, the payees' hash, the five words that every part
/// sends after its proof, two of labels and 21 of counters. Those that it doesn't send are 0.
uint256 constant PART_OWN_SIGNALS = 30;
/// @dev Those that one part of all a survey's responses share: the issuer's key hash, the status
/// root, the scope, four signed words, the further ranges, eight slot words, the part's number and
/// the trustees' two keys.
uint256 constant PART_SHARED_SIGNALS = 21;
/// @dev A claim is a response's nullifier and its payees' hash, and then its parts.
uint256 constant CLAIM_HEAD_WORDS = 2;

/// @title The verifier that snarkjs exports
interface ISealedVerifier {
    /// @param signals The part's own, then the shared ones.
    function verifyProof(
        uint256[2] calldata a,
        uint256[2][2] calldata b,
        uint256[2] calldata c,
        uint256[PART_OWN_SIGNALS + PART_SHARED_SIGNALS] calldata signals
    ) external view returns (bool);
}

/// @title Checks every part of many responses to one survey at once
interface ISealedBatchVerifier {
    /// @notice The signal is outside the field, or the key's point for it is off the curve.
    error InvalidSignal(uint256 place);

    /// @notice The part of a proof's equation that depends only on the survey and the part: the
    /// key's point for 1, plus its point for each shared signal times that signal.
    function combine(uint256[PART_SHARED_SIGNALS] calldata shared) external view returns (uint256[2] memory);

    /// @param combined What `combine` gave for each part.
    /// @param claims One for each response, back to back.
    /// @return Whether there is at least one claim, every coordinate is below its modulus, and the
    /// exported verifier would accept every part.
    function verifyBatch(Layout sizes, uint256[2][MAX_PARTS] calldata combined, uint256[] calldata claims)
        external
        view
        returns (bool);
}
