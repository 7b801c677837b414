// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

/// @title The two prime fields of BN254
library Field {
    /// @dev The order of the field that the circuit computes in. Public inputs lie below it.
    uint256 internal constant SCALAR_ORDER =
        21888242871839275222246405745257275088548364400416034343698204186575808495617;

    /// @dev The order of the field that the coordinates of a proof's points lie in.
    uint256 internal constant BASE_ORDER =
        21888242871839275222246405745257275088696311157297823662689037894645226208583;
}
