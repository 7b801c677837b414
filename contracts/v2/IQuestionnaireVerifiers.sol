// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

/// @dev A response's own public signals: the nullifier, the payload and two words of reports.
uint256 constant OWN_SIGNALS = 4;
/// @dev Those that a survey's responses share: the issuer's key hash, the status root, the scope,
/// four question words, the further ranges and eight slot words.
uint256 constant SHARED_SIGNALS = 16;
/// @dev A proof's eight words, then its own signals.
uint256 constant CLAIM_WORDS = 12;

/// @title The verifier that snarkjs exports
interface IQuestionnaireVerifier {
    /// @param signals The response's own, then the shared ones.
    function verifyProof(
        uint256[2] calldata a,
        uint256[2][2] calldata b,
        uint256[2] calldata c,
        uint256[OWN_SIGNALS + SHARED_SIGNALS] calldata signals
    ) external view returns (bool);
}

/// @title Checks many proofs for one survey at once
interface IQuestionnaireBatchVerifier {
    /// @notice The signal is outside the field, or the key's point for it is off the curve.
    error InvalidSignal(uint256 place);

    /// @notice The part of a proof's equation that depends only on the survey: the key's point for
    /// 1, plus its point for each shared signal times that signal.
    function combine(uint256[SHARED_SIGNALS] calldata shared) external view returns (uint256[2] memory);

    /// @param combined What `combine` gave for the survey.
    /// @param claims `CLAIM_WORDS` words for each proof.
    /// @return Whether there is at least one proof, and the exported verifier would accept them all.
    function verifyBatch(uint256[2] calldata combined, uint256[] calldata claims)
        external
        view
        returns (bool);
}
