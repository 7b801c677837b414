// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {ReentrancyGuardTransient} from "@openzeppelin/contracts/utils/ReentrancyGuardTransient.sol";

import {IPayments} from "./interfaces/IPayments.sol";

/// @notice See IPayments. All money enters and leaves through this file.
/// @dev Callers of `_collect` and `_pay` must be `nonReentrant`. Rebasing tokens aren't supported.
abstract contract Payments is IPayments, ReentrancyGuardTransient {
    using SafeERC20 for IERC20;

    address private constant ETHER = address(0);
    uint256 private constant ETHER_GAS_CAP = 50_000;
    uint256 private constant TOKEN_GAS_CAP = 200_000;
    /// @dev 64/63 of the cap, and 40,000 for what a call can cost before any gas is forwarded: a
    /// cold, new account and a value. Written out, or checked arithmetic would run on each payment.
    uint256 private constant ETHER_GAS_NEEDED = 90_794;
    uint256 private constant TOKEN_GAS_NEEDED = 243_175;

    mapping(address token => mapping(address owner => uint256)) private _credits;

    /// @inheritdoc IPayments
    function withdraw(address token, address owner) external nonReentrant {
        uint256 amount = _credits[token][owner];
        if (amount == 0) revert NoCredit(token, owner);

        _credits[token][owner] = 0;
        emit Withdrawn(token, owner, amount);
        if (!_trySend(token, owner, amount, gasleft())) revert WithdrawalRefused(owner);
    }

    /// @dev External only so that it has a call frame of its own: when a token moves funds and then
    /// reports failure, reverting the frame undoes the move before the amount is credited.
    function transferToken(IERC20 token, address to, uint256 amount) external {
        if (msg.sender != address(this)) revert OnlySelf();

        uint256 before = token.balanceOf(address(this));
        token.safeTransfer(to, amount);
        // A fee charged to the sender would come out of other surveys' escrow.
        uint256 left = token.balanceOf(address(this));
        if (left + amount < before) revert TokenTookTooMuch(amount, before - left);
    }

    /// @inheritdoc IPayments
    function creditOf(address token, address owner) external view returns (uint256) {
        return _credits[token][owner];
    }

    /// @dev Takes exactly `amount` from the sender.
    function _collect(address token, uint256 amount) internal {
        uint256 received = msg.value;
        if (token != ETHER) {
            if (msg.value != 0) revert UnexpectedEther(msg.value);
            uint256 before = IERC20(token).balanceOf(address(this));
            IERC20(token).safeTransferFrom(msg.sender, address(this), amount);
            received = IERC20(token).balanceOf(address(this)) - before;
        }
        if (received != amount) revert WrongDeposit(amount, received);
    }

    /// @dev Pays `to`, or credits it. Nothing that `to` does makes this revert.
    function _pay(address token, address to, uint256 amount) internal {
        if (amount == 0) return;

        // A call forwards at most 63/64 of the gas left. Without this check, a sender could starve
        // the payment and turn it into a credit.
        (uint256 cap, uint256 needed) =
            token == ETHER ? (ETHER_GAS_CAP, ETHER_GAS_NEEDED) : (TOKEN_GAS_CAP, TOKEN_GAS_NEEDED);
        if (gasleft() < needed) revert TooLittleGas(needed);

        if (!_trySend(token, to, amount, cap)) {
            _credits[token][to] += amount;
            emit Credited(token, to, amount);
        }
    }

    /// @dev Neither branch copies what the callee returns, which could be large enough to cost
    /// the rest of a batch its gas.
    function _trySend(address token, address to, uint256 amount, uint256 gasCap)
        private
        returns (bool sent)
    {
        if (token == ETHER) {
            // slither-disable-next-line assembly
            assembly ("memory-safe") { // solhint-disable-line no-inline-assembly
                sent := call(gasCap, to, amount, 0, 0, 0, 0)
            }
        } else {
            // slither-disable-next-line calls-loop
            try this.transferToken{gas: gasCap}(IERC20(token), to, amount) {
                sent = true;
            } catch {
                sent = false;
            }
        }
    }
}
