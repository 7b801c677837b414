// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

/// @notice An ordinary token with six decimals, which anyone can mint.
contract TestToken is ERC20("Test dollar", "TUSD") {
    function mint(address to, uint256 amount) external {
        _mint(to, amount);
    }

    function decimals() public pure override returns (uint8) {
        return 6;
    }
}

/// @notice A token that misbehaves on transfers to one address, or on all if that is zero.
contract QuirkyToken is TestToken {
    enum Quirk {
        None,
        FeeFromRecipient,
        FeeFromSender,
        ReturnsNothing,
        MovesAndReturnsFalse,
        Reverts,
        BurnsGas,
        NeedsMostOfTheCap
    }

    Quirk private _quirk;
    address private _victim;

    function setQuirk(Quirk quirk, address victim) external {
        (_quirk, _victim) = (quirk, victim);
    }

    function transfer(address to, uint256 amount) public override returns (bool) {
        super.transfer(to, amount);
        return _misbehave(msg.sender, to);
    }

    function transferFrom(address from, address to, uint256 amount) public override returns (bool) {
        super.transferFrom(from, to, amount);
        return _misbehave(from, to);
    }

    function _misbehave(address from, address to) private returns (bool) {
        Quirk quirk = _victim == address(0) || _victim == to ? _quirk : Quirk.None;
        if (quirk == Quirk.FeeFromRecipient) _burn(to, 1);
        if (quirk == Quirk.FeeFromSender) _burn(from, 1);
        if (quirk == Quirk.Reverts) revert("blocked");
        if (quirk == Quirk.NeedsMostOfTheCap) require(gasleft() > 120_000, "starved");
        assembly ("memory-safe") {
            if eq(quirk, 3) { return(0, 0) }
            if eq(quirk, 6) { invalid() }
        }
        return quirk != Quirk.MovesAndReturnsFalse;
    }
}
