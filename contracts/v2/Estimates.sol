// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {Debias} from "../libraries/Debias.sol";
import {Question, QuestionLibrary} from "../libraries/Question.sol";
import {IResults} from "./IResults.sol";

/// @title Debias's estimates with their margins, all scaled by 1e18
/// @dev With p the chance of a near answer, an estimate is a mean of the answers over p. So its
/// margin is 1.96 * sqrt(V / n) / p, where V is the mean variance of one answer given its bucket.
/// Counts move in whole steps, so half a step is added. Without it, a short survey with little noise
/// would get too narrow an interval.
/// V takes the circuit's uniform draws to be exactly even, which is out by under 2^-24.
library Estimates {
    uint256 private constant ONE = 1e18;
    uint256 private constant Z_95 = 1.959963984540054e18;
    uint256 private constant COIN = QuestionLibrary.COIN_SCALE;

    /// @dev For a window of width 1.
    function share(Question question, uint32[] memory counts, uint256 bucket)
        internal
        pure
        returns (IResults.Estimate memory)
    {
        int256 value = Debias.shares(question, counts)[bucket];
        uint256 atValue = _shareMargin(question, counts, value);
        // With over two buckets the variance grows with the share, so a count that noise has lowered
        // would also shrink its own margin. The interval's upper end decides the margin instead.
        return IResults.Estimate(value, _shareMargin(question, counts, value + int256(atValue)));
    }

    /// @dev An answer's variance is A + (1 - p) * p * d^2. A is the variance within the window and
    /// within all answers, mixed by p, and d is its bucket's distance from the middle one. The
    /// answers' mean square distance from their own middle is A + p * d^2, which gives p * d^2.
    function mean(Question question, uint32[] memory counts)
        internal
        pure
        returns (IResults.Estimate memory)
    {
        (uint256 near, uint256 total) = (question.threshold(), _total(counts));
        uint256 within =
            ONE * (near * (question.width() ** 2 - 1) + (COIN - near) * (counts.length ** 2 - 1)) / (12 * COIN);
        uint256 spread = _meanSquareDistance(counts, total);
        uint256 most = ONE * near * (question.buckets() - 1) ** 2 / (4 * COIN);
        uint256 between = spread > within ? Math.min(spread - within, most) : 0;
        uint256 variance = within + between * (COIN - near) / COIN;
        return IResults.Estimate(Debias.meanBucket(question, counts), _margin(variance, near, total));
    }

    /// @dev The margin if that share of the people were in the bucket.
    function _shareMargin(Question question, uint32[] memory counts, int256 supposed)
        private
        pure
        returns (uint256)
    {
        uint256 near = question.threshold();
        // The chance of this answer from someone outside the bucket, and from someone in it.
        // slither-disable-next-line divide-before-multiply
        uint256 fromOthers = ONE * (COIN - near) / (COIN * counts.length);
        uint256 fromMembers = fromOthers + ONE * near / COIN;
        uint256 members = supposed < 0 ? 0 : Math.min(uint256(supposed), ONE);
        uint256 variance = (
            members * fromMembers * (ONE - fromMembers) + (ONE - members) * fromOthers * (ONE - fromOthers)
        ) / (ONE * ONE);
        return _margin(variance, near, _total(counts));
    }

    function _margin(uint256 variance, uint256 near, uint256 total) private pure returns (uint256) {
        uint256 halfACount = ONE / (2 * total);
        return (Z_95 * Math.sqrt(variance * ONE / total) / ONE + halfACount) * COIN / near;
    }

    function _meanSquareDistance(uint32[] memory counts, uint256 total) private pure returns (uint256) {
        // Distances are doubled, since the middle can lie between two answers.
        uint256 sum = 0;
        for (uint256 answer = 0; answer < counts.length; ++answer) {
            int256 doubled = int256(2 * answer + 1) - int256(counts.length);
            sum += counts[answer] * uint256(doubled * doubled);
        }
        return ONE * sum / (4 * total);
    }

    function _total(uint32[] memory counts) private pure returns (uint256 total) {
        for (uint256 answer = 0; answer < counts.length; ++answer) {
            total += counts[answer];
        }
    }
}
