// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {ISurveys} from "../interfaces/ISurveys.sol";

/// @notice An example of a contract that acts on a survey: it says whether a yes/no question has
/// passed, by a margin chosen to allow for the noise.
contract MajorityGate {
    ISurveys private immutable _surveys;
    uint256 private immutable _surveyId;
    uint256 private immutable _slot;
    uint256 private immutable _quorum;
    int256 private immutable _shareNeeded;

    /// @param shareNeeded Scaled by 1e18.
    constructor(ISurveys surveys, uint256 surveyId, uint256 slot, uint256 quorum, int256 shareNeeded) {
        (_surveys, _surveyId, _slot) = (surveys, surveyId, slot);
        (_quorum, _shareNeeded) = (quorum, shareNeeded);
    }

    function hasPassed() external view returns (bool) {
        if (_surveys.responseCount(_surveyId) < _quorum) return false;
        // Bucket 0 is "no", and bucket 1 is "yes".
        return _surveys.shares(_surveyId, _slot)[1] >= _shareNeeded;
    }
}
