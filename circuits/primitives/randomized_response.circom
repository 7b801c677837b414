// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "lib/noise.circom";
include "lib/range_check.circom";
include "lib/tagged_hash.circom";
include "lib/window.circom";

// The paper's Algorithm 1 on its own: one fair coin says whether to answer with the committed bit,
// and if not, a second one is the answer. Its epsilon is ln 3.
//
// Public, in order: answer, commitment, challenge.
// The verifier must have had the commitment before the prover could know the challenge.
template RandomizedResponse() {
    signal output answer;

    signal input commitment;
    signal input challenge;

    signal input value;
    signal input secret;

    AssertFits(1)(value);
    signal opened <== TaggedHash(TAG_COMMITMENT(), 2)([secret, value]);
    opened === commitment;

    // No word of thresholds reaches 2^168, so ExponentialNoise never draws these same bits.
    signal bits[NOISE_BITS()] <== NoiseBits()(secret, commitment, challenge, 2**168);
    answer <== Window()(value, 2, 2**23, 1, bits);
}

component main {public [commitment, challenge]} = RandomizedResponse();
