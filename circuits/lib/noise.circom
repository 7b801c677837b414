// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";
include "circomlib/circuits/comparators.circom";
include "tagged_hash.circom";

function NOISE_BITS() { return 176; }

// A question's random bits: the low bits of a hash that neither side can steer alone.
template NoiseBits() {
    signal input secret;
    signal input message;
    signal input scope;
    signal input word;
    signal output bits[NOISE_BITS()];

    signal seed <== TaggedHash(TAG_NOISE(), 4)([secret, message, scope, word]);
    // Strict, or the prover could choose between the bits of seed and of seed + p.
    signal all[254] <== Num2Bits_strict()(seed);
    for (var i = 0; i < 254; i++) {
        if (i < NOISE_BITS()) {
            bits[i] <== all[i];
        } else {
            _ <== all[i];
        }
    }
}

// The number that WIDTH of the random bits spell, starting at OFFSET.
template Draw(OFFSET, WIDTH) {
    signal input bits[NOISE_BITS()];
    signal output out;

    assert(OFFSET + WIDTH <= NOISE_BITS());
    var number = 0;
    for (var i = 0; i < NOISE_BITS(); i++) {
        if (i >= OFFSET && i < OFFSET + WIDTH) {
            number += bits[i] * 2**(i - OFFSET);
        } else {
            _ <== bits[i];
        }
    }
    out <== number;
}

// 1 with probability threshold / 2^24, from 24 random bits. Precondition: threshold < 2^24.
template Coin(OFFSET) {
    signal input bits[NOISE_BITS()];
    signal input threshold;
    signal output out;

    signal draw <== Draw(OFFSET, 24)(bits);
    out <== LessThan(24)([draw, threshold]);
}
