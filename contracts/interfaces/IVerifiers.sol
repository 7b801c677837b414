// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

/// @title The verifier that snarkjs exports
interface IVerifier {
    /// @param inputs nullifier, payload, issuer key hash, status root, scope, four question words
    function verifyProof(
        uint256[2] calldata a,
        uint256[2][2] calldata b,
        uint256[2] calldata c,
        uint256[9] calldata inputs
    ) external view returns (bool);
}

/// @title Checks many proofs for one survey at once
interface IBatchVerifier {
    /// @param shared The inputs that all the proofs have in common: IVerifier's last seven.
    /// @param claims Ten words for each proof: its own eight, the nullifier and the payload.
    /// @return Whether there is at least one proof, and IVerifier would accept every one.
    function verifyBatch(uint256[7] calldata shared, uint256[] calldata claims)
        external
        view
        returns (bool);
}
