// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Question, QuestionLibrary} from "./Question.sol";

/// @title Unbiased estimates from a window question's histogram, scaled by 1e18
/// @dev With p the chance of a near answer, an answer is `bucket + uniform(width)` with
/// probability p, and otherwise uniform over all answers. Counts are below 2^32 and sums of them
/// below 2^24, so no product here comes near 2^255.
library Debias {
    int256 private constant ONE = 1e18;
    int256 private constant COIN = int256(QuestionLibrary.COIN_SCALE);
    /// @dev uniform(m) is floor(u * m / DRAWS) for a uniform u below DRAWS.
    uint256 private constant DRAWS = 2 ** 32;

    /// @dev Solves E[answer] = p * (bucket + E[uniform(width)]) + (1 - p) * E[uniform(answers)].
    function meanBucket(Question question, uint32[] memory counts) internal pure returns (int256) {
        int256 near = int256(question.threshold());
        int256 total = _total(counts);
        uint256 sum = 0;
        for (uint256 answer = 1; answer < counts.length; ++answer) {
            sum += answer * counts[answer];
        }
        int256 noise = near * _drawSum(question.width()) + (COIN - near) * _drawSum(counts.length);
        return ONE * (int256(sum * DRAWS) * COIN - noise * total) / (near * total * int256(DRAWS));
    }

    /// @dev Solves P[answer = k] = p * share(k) + (1 - p) * P[uniform(answers) = k], for width 1.
    function shares(Question question, uint32[] memory counts)
        internal
        pure
        returns (int256[] memory result)
    {
        int256 near = int256(question.threshold());
        int256 total = _total(counts);
        result = new int256[](counts.length);
        for (uint256 k = 0; k < counts.length; ++k) {
            int256 noise = (COIN - near) * int256(_draws(k, counts.length));
            result[k] =
                ONE * (int256(counts[k] * DRAWS) * COIN - noise * total) / (near * total * int256(DRAWS));
        }
    }

    function _total(uint32[] memory counts) private pure returns (int256 total) {
        for (uint256 answer = 0; answer < counts.length; ++answer) {
            total += int256(uint256(counts[answer]));
        }
    }

    /// @dev The sum of uniform(m) over all draws.
    function _drawSum(uint256 m) private pure returns (int256 sum) {
        for (uint256 k = 1; k < m; ++k) {
            sum += int256(k * _draws(k, m));
        }
    }

    /// @dev How many draws make uniform(m) equal k.
    function _draws(uint256 k, uint256 m) private pure returns (uint256) {
        return ((k + 1) * DRAWS + m - 1) / m - (k * DRAWS + m - 1) / m;
    }
}
