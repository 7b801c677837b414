// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

// A question of several slots that can be skipped starts with a yes/no slot, for whether it was
// stated, and its other slots are dependent. Where it wasn't, each of those must hold its middle
// value. Otherwise a holder could add to a question's total without adding to its respondents.
//
// Preconditions: isDependent is 0 or 1; the last independent slot before a dependent one has a
// value of 0 or 1.
template AssertSkippedAreMiddle(SLOTS) {
    signal input values[SLOTS];
    signal input isDependent[SLOTS];
    signal input middles[SLOTS];

    // followsNo[i]: the last independent slot before i holds 0.
    signal followsNo[SLOTS];
    signal isSkipped[SLOTS];
    for (var i = 0; i < SLOTS; i++) {
        followsNo[i] <== i == 0 ? 0 : isSkipped[i - 1] + (1 - isDependent[i - 1]) * (1 - values[i - 1]);
        isSkipped[i] <== isDependent[i] * followsNo[i];
        isSkipped[i] * (values[i] - middles[i]) === 0;
    }
}
