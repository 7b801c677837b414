// SPDX-License-Identifier: GPL-3.0-only
pragma solidity ^0.8.13;

/// @title Payments that can't be blocked by their recipient
/// @notice A payment that fails, or runs past its gas cap, becomes a credit.
/// The zero address stands for ether wherever a token is named.
interface IPayments {
    event Credited(address indexed token, address indexed owner, uint256 amount);
    event Withdrawn(address indexed token, address indexed owner, uint256 amount);

    /// @notice The ether sent, or the rise in the contract's balance, wasn't exactly the escrow.
    error WrongDeposit(uint256 expected, uint256 received);
    error UnexpectedEther(uint256 amount);
    /// @notice Too little gas is left to give a recipient the whole of its cap.
    error TooLittleGas(uint256 needed);
    error NoCredit(address token, address owner);
    error WithdrawalRefused(address owner);
    error TokenTookTooMuch(uint256 amount, uint256 taken);
    error OnlySelf();

    /// @notice Pays `owner` all its credit, with no gas cap. Anyone may call it.
    function withdraw(address token, address owner) external;

    function creditOf(address token, address owner) external view returns (uint256);
}
