// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "lib/eligibility.circom";
include "unpack_quickly.circom";

// Fails unless the attributes lie in a survey's second and third eligibility ranges. Each is laid
// out as the first is in the scope, and 0 admits everyone.
// Precondition: every attribute is below 2^32.
template AssertInFurtherRanges() {
    signal input attributes[16];
    signal input word;

    signal fields[8] <== UnpackQuickly(8, [1, 4, 32, 32, 1, 4, 32, 32])(word);
    for (var i = 0; i < 2; i++) {
        AssertEligible()(
            attributes, fields[4 * i], fields[4 * i + 1], fields[4 * i + 2], fields[4 * i + 3]
        );
    }
}
