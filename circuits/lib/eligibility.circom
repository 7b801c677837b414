// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/comparators.circom";
include "attribute.circom";

// If `restricted`, fails unless the attribute is present and lower <= value <= upper.
// Preconditions: restricted is a bit; the attributes and both bounds are below 2^32.
template AssertEligible() {
    signal input attributes[16];
    signal input restricted;
    signal input attribute;
    signal input lower;
    signal input upper;

    signal (value, missing) <== ReadAttribute()(attributes, attribute);
    signal below <== LessThan(32)([value, lower]);
    signal above <== LessThan(32)([upper, value]);
    restricted * (missing + below + above) === 0;
}
