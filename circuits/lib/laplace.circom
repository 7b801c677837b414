// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";
include "circomlib/circuits/comparators.circom";
include "noise.circom";

// The paper's Algorithm 2: (bucket ± magnitude) mod buckets, or a uniform answer on "-0".
// Bit k of the magnitude is a coin with bias thresholds[k] / 2^24.
//
// Preconditions: bucket < 128; 1 <= buckets <= 128; every threshold < 2^24.
// The result is the mechanism's only if `buckets` is a power of two.
template Laplace() {
    signal input bucket;
    signal input buckets;
    signal input thresholds[7];
    signal input bits[NOISE_BITS()];
    signal output out;

    signal coins[7];
    for (var k = 0; k < 7; k++) {
        coins[k] <== Coin(24 * k)(bits, thresholds[k]);
    }
    signal magnitude <== Bits2Num(7)(coins);
    signal positive <== Draw(168, 1)(bits);
    signal uniform <== Draw(169, 7)(bits);

    // 128 is a multiple of `buckets`, and keeps the sum from going negative in the field.
    signal shifted <== 128 + bucket + (2 * positive - 1) * magnitude;
    signal isZero <== IsZero()(magnitude);
    signal minusZero <== isZero * (1 - positive);
    signal unreduced <== shifted + minusZero * (uniform - shifted);

    // Modulo a power of two is a mask, which needs no quotient from the prover.
    signal digits[9] <== Num2Bits(9)(unreduced);
    signal mask[7] <== Num2Bits(7)(buckets - 1);
    signal kept[7];
    for (var k = 0; k < 7; k++) {
        kept[k] <== digits[k] * mask[k];
    }
    _ <== digits[7];
    _ <== digits[8];
    out <== Bits2Num(7)(kept);
}
