// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

/// @title What another contract needs in order to act on a survey
/// @notice Slots 0 to 3 are a survey's signed questions, and 4 to 51 its self-reported answers.
/// Act only on a survey that `hasEnded`, and only if the whole interval is on one side of your
/// threshold. While a survey is open, anyone can pick the moment when noise favours them.
interface IResults {
    /// @dev Both are scaled by 1e18.
    /// @param value Unbiased, so noise can put it outside the possible range.
    /// @param margin Half the width of a 95% interval round the value. It allows for the noise,
    /// and not for who chose to answer, or for holders who lie about themselves.
    struct Estimate {
        int256 value;
        uint256 margin;
    }

    error UnknownSurvey(uint256 surveyId);
    error UnknownQuestion(uint256 slot);
    error UnknownBucket(uint256 bucket);
    /// @notice The slot's mechanism has no estimator of this kind on chain.
    error NoEstimator(uint256 slot);
    error NoResponses(uint256 surveyId);

    /// @notice Whether the survey is full or past its deadline. It then never changes again.
    function hasEnded(uint256 surveyId) external view returns (bool);

    function responseCount(uint256 surveyId) external view returns (uint256);

    /// @notice How often each noisy answer was given.
    function histogram(uint256 surveyId, uint256 slot) external view returns (uint32[] memory);

    /// @notice The share of the responses whose true value is in one bucket. Only for a window
    /// of width 1, as every yes/no, choice and scale has.
    function shareOf(uint256 surveyId, uint256 slot, uint256 bucket)
        external
        view
        returns (Estimate memory);

    /// @notice The mean of the true buckets' numbers, counted from 0. Only for a window.
    function meanOf(uint256 surveyId, uint256 slot) external view returns (Estimate memory);
}
