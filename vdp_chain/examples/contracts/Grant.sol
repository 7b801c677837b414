// SPDX-License-Identifier: GPL-3.0-only
pragma solidity ^0.8.13;

import {SurveyGate} from "./SurveyGate.sol";

/// @title Holds ether for a beneficiary if a vote passes, and otherwise for its funder
/// @notice Read SurveyGate for what this trusts. The surveyor can void the vote, so a beneficiary
/// shouldn't accept the funder as the surveyor, nor as the only one who gets a sealed vote's shares.
/// If a sealed vote isn't revealed by `revealDue`, the ether goes back to the funder.
contract Grant is SurveyGate {
    address public immutable funder;
    address public immutable beneficiary;

    event Claimed(Outcome outcome, address to, uint256 amount);

    error NoBeneficiary();
    error NoRecipient();
    error StillOpen();
    error NotOwed(address sender);
    error PaymentRefused(address to);

    constructor(Rule memory rule, address beneficiary_) payable SurveyGate(rule) {
        if (beneficiary_ == address(0)) revert NoBeneficiary();
        (funder, beneficiary) = (msg.sender, beneficiary_);
    }

    /// @notice Whoever is owed the ether says where it goes, so it isn't stuck if they can't take it.
    function claim(address payable to) external {
        if (to == address(0)) revert NoRecipient();
        Outcome found = outcome();
        if (found == Outcome.Open) revert StillOpen();
        if (msg.sender != (found == Outcome.Passed ? beneficiary : funder)) revert NotOwed(msg.sender);

        uint256 amount = address(this).balance;
        emit Claimed(found, to, amount);
        (bool isPaid,) = to.call{value: amount}("");
        if (!isPaid) revert PaymentRefused(to);
    }
}
