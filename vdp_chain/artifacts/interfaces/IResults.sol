// SPDX-License-Identifier: GPL-3.0-only
pragma solidity ^0.8.13;

/// @title What another contract needs in order to act on a survey
/// @notice Slots 0 to 3 are a survey's signed questions, and 4 to 51 its self-reported answers.
/// Act only on a survey that ended as it was announced to, and only if the whole interval is on one
/// side of your threshold. Whoever picks the moment to stop can pick one when noise favours them.
/// The noise of a same-answer question is known from earlier surveys, so don't act on one.
/// SurveyGate, which `vdp export-contracts` writes, makes these checks.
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

    /// @notice Whether the survey is full or past its deadline. Its counts then never change.
    function hasEnded(uint256 surveyId) external view returns (bool);

    /// @return issuerId Whose list said who could answer. Check this, and not the issuer's key:
    /// anyone can register the same key with a list of their own.
    /// @return surveyor Who opened it.
    /// @return isAmended Whether the surveyor has moved the deadline or added places, which they
    /// may have done on seeing the results so far. Closing a full survey sets it too.
    function originOf(uint256 surveyId)
        external
        view
        returns (uint256 issuerId, address surveyor, bool isAmended);

    function responseCount(uint256 surveyId) external view returns (uint256);

    /// @notice How often each noisy answer was given.
    function histogram(uint256 surveyId, uint256 slot) external view returns (uint32[] memory);

    /// @notice The share of the responses whose true value is in one bucket. Only for a window
    /// of width 1, as every yes/no, choice and scale has. A tick-all question has a yes/no slot
    /// for each option, after one for "stated" if it can be skipped.
    function shareOf(uint256 surveyId, uint256 slot, uint256 bucket)
        external
        view
        returns (Estimate memory);

    /// @notice The mean of the true buckets' numbers, counted from 0. Only for a window.
    /// It is of all responses. If the question can be skipped, a skip counts as the slot's last
    /// bucket; for a number as its middle one; and for a tick or a "stated" as no.
    function meanOf(uint256 surveyId, uint256 slot) external view returns (Estimate memory);
}
