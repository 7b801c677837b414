// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Question} from "../libraries/Question.sol";

/// @notice Opens the check of question words to a test that compares it with Python.
contract QuestionHarness {
    function areValid(Question[] calldata words) external pure returns (bool[] memory verdicts) {
        verdicts = new bool[](words.length);
        for (uint256 i = 0; i < words.length; ++i) {
            verdicts[i] = words[i].isValid();
        }
    }
}
