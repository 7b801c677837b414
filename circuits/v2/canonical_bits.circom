// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";

// The one decomposition of a field element that spells a number below the field's order p.
// Without the comparison, the prover could choose between the bits of `in` and of `in` + p.
//
// A number is above p - 1 exactly if, reading down from the top, it has a 1 where p - 1 has a 0
// before it has had a 0 where p - 1 has a 1. Checking that takes fewer constraints than
// circomlib's Num2Bits_strict does, and every wire is a bit.
template CanonicalBits() {
    signal input in;
    signal output out[254] <== Num2Bits(254)(in);

    var largest = -1;
    // isLevel[i]: from bit i up, the number has a 1 wherever p - 1 does.
    signal isLevel[255];
    isLevel[254] <== 1;
    var onesInRun = 0;
    for (var i = 253; i >= 0; i--) {
        if (((largest >> i) & 1) == 1) {
            isLevel[i] <== isLevel[i + 1] * out[i];
        } else {
            isLevel[i] <== isLevel[i + 1];
            onesInRun += out[i];
            // One constraint serves a whole run of zeros, for a sum of bits is 0 only if all are.
            var endsRun = i == 0 ? 1 : (largest >> (i - 1)) & 1;
            if (endsRun == 1) {
                isLevel[i] * onesInRun === 0;
                onesInRun = 0;
            }
        }
    }
}
