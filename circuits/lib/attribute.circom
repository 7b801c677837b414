// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/comparators.circom";
include "select.circom";

function MISSING() { return 2**32 - 1; }

// One of a credential's attributes, and whether it holds the code for "missing".
template ReadAttribute() {
    signal input attributes[16];
    signal input index;
    signal output value;
    signal output missing;

    value <== Select(4)(attributes, index);
    missing <== IsEqual()([value, MISSING()]);
}
