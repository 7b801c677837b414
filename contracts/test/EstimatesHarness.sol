// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Debias} from "../libraries/Debias.sol";
import {Question} from "../libraries/Question.sol";
import {Estimates} from "../v2/Estimates.sol";
import {IResults} from "../v2/IResults.sol";

/// @notice Gives estimates from any counts, to compare with Python's.
contract EstimatesHarness {
    function share(Question word, uint32[] calldata counts, uint256 bucket)
        external
        pure
        returns (IResults.Estimate memory)
    {
        return Estimates.share(word, counts, bucket);
    }

    function shares(Question word, uint32[] calldata counts) external pure returns (int256[] memory) {
        return Debias.shares(word, counts);
    }

    function mean(Question word, uint32[] calldata counts) external pure returns (IResults.Estimate memory) {
        return Estimates.mean(word, counts);
    }
}
