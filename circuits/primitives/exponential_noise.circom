// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "lib/laplace.circom";
include "lib/noise.circom";
include "lib/range_check.circom";
include "lib/tagged_hash.circom";
include "lib/unpack.circom";

// The paper's Algorithm 2 on its own: a committed value from 0 to 127, with exponential noise.
//
// Public, in order: answer, commitment, challenge, thresholds.
// `thresholds` packs the seven coins' biases, 24 bits each, that of the lowest bit first. They set
// epsilon, so the verifier must check that they are the ones it asked for. It must also have had
// the commitment before the prover could know the challenge.
template ExponentialNoise() {
    signal output answer;

    signal input commitment;
    signal input challenge;
    signal input thresholds;

    signal input value;
    signal input secret;

    AssertFits(7)(value);
    signal opened <== TaggedHash(TAG_COMMITMENT(), 2)([secret, value]);
    opened === commitment;

    signal biases[7] <== Unpack(7, [24, 24, 24, 24, 24, 24, 24])(thresholds);
    signal bits[NOISE_BITS()] <== NoiseBits()(secret, commitment, challenge, thresholds);
    answer <== Laplace()(value, 128, biases, bits);
}

component main {public [commitment, challenge, thresholds]} = ExponentialNoise();
