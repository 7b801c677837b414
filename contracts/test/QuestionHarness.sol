// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Debias} from "../libraries/Debias.sol";
import {Question} from "../libraries/Question.sol";

/// @notice Opens the libraries to tests that compare them with Python.
contract QuestionHarness {
    function areValid(Question[] calldata words) external pure returns (bool[] memory verdicts) {
        verdicts = new bool[](words.length);
        for (uint256 i = 0; i < words.length; ++i) {
            verdicts[i] = words[i].isValid();
        }
    }

    function meanBucket(Question word, uint32[] calldata counts) external pure returns (int256) {
        return Debias.meanBucket(word, counts);
    }

    function shares(Question word, uint32[] calldata counts) external pure returns (int256[] memory) {
        return Debias.shares(word, counts);
    }
}
