// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {PART_OWN_SIGNALS, PART_SHARED_SIGNALS} from "./ISealedVerifiers.sol";

/// @dev alpha; beta, gamma and delta; then a point for 1 and for each public signal.
uint256 constant SEALED_KEY_WORDS = 16 + 2 * (PART_OWN_SIGNALS + PART_SHARED_SIGNALS);

/// @title A verifying key, kept as the code of a contract that does nothing
/// @dev Storage would cost every batch 2,100 gas a word, and Solidity has no immutable arrays. The
/// holder's address is worked out and not stored, so this contract's code is the same wherever it is.
abstract contract SealedKey {
    error KeyNotStored();

    constructor(uint256[SEALED_KEY_WORDS] memory key) {
        // The first ten bytes are creation code that returns all that follows them:
        // PUSH2 length, DUP1, PUSH1 10, PUSH0, CODECOPY, PUSH0, RETURN. That starts with a STOP.
        bytes memory creation =
            abi.encodePacked(hex"61", uint16(1 + 32 * SEALED_KEY_WORDS), hex"80600a5f395ff3", hex"00", key);
        address holder;
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            holder := create(0, add(creation, 32), mload(creation))
        }
        if (holder != _holder()) revert KeyNotStored();
    }

    /// @notice The key's words, in the order that the precompiles take them.
    function verifyingKey() public view returns (uint256[SEALED_KEY_WORDS] memory key) {
        (address holder, uint256 length) = (_holder(), 32 * SEALED_KEY_WORDS);
        // slither-disable-next-line assembly
        assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
            extcodecopy(holder, key, 1, length)
        }
    }

    /// @dev The first contract that this one creates: the hash of the RLP of its address and nonce 1.
    function _holder() private view returns (address) {
        return address(uint160(uint256(keccak256(abi.encodePacked(hex"d694", address(this), hex"01")))));
    }
}
