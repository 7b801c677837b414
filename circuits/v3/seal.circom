// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";
include "circomlib/circuits/escalarmulany.circom";
include "circomlib/circuits/escalarmulfix.circom";
include "circomlib/circuits/poseidon.circom";
include "v3/commitment.circom";
include "v3/counters.circom";

function TAG_PAD() { return 11; }
function TRUSTEES() { return 2; }

// A trustee's pads, in order: two for the blinding's halves, one for the labels, and one a word.
function LABELS_PAD() { return 2; }
function FIRST_WORD_PAD() { return 3; }
function PADS() { return FIRST_WORD_PAD() + COUNTER_WORDS(); }
function PADS_A_BLOCK() { return 12; }

// Encrypts a part to both trustees. A word that the survey doesn't use comes out as 0.
//
// Preconditions: each key is in the prime subgroup, and isn't the identity; hasLabels, every
// counter and every isWordUsed are bits.
template Seal() {
    signal input trusteeKeys[TRUSTEES()][2];
    signal input ephemeral;
    // The scope, the nullifier and the part's number.
    signal input context[3];
    signal input blindingHalves[2];
    signal input labels;
    signal input hasLabels;
    signal input counters[COUNTERS()];
    signal input isWordUsed[COUNTER_WORDS()];
    signal output ephemeralY;
    signal output sealedBlinding[2];
    signal output sealedLabels[TRUSTEES()];
    signal output sealedCounters[COUNTER_WORDS()];

    var BASE[2] = [
        5299619240641551281634865583518297030282874472190772894086521144482721001553,
        16950150798460657717958625567821834550301663161624707787222815936182638968203
    ];
    signal bits[SCALAR_BITS()] <== Num2Bits(SCALAR_BITS())(ephemeral);
    // A point and its negative share their y, and so do their multiples. So a trustee needs no x.
    signal ephemeralPoint[2] <== EscalarMulFix(SCALAR_BITS(), BASE)(bits);
    _ <== ephemeralPoint[0];
    ephemeralY <== ephemeralPoint[1];

    signal pads[TRUSTEES()][PADS()];
    for (var place = 0; place < TRUSTEES(); place++) {
        pads[place] <== Pads()(trusteeKeys[place], bits, context, place);
        sealedLabels[place] <== hasLabels * (labels + pads[place][LABELS_PAD()]);
    }
    for (var i = 0; i < 2; i++) {
        sealedBlinding[i] <== blindingHalves[i] + pads[0][i] + pads[1][i];
    }
    for (var i = 0; i < COUNTER_WORDS(); i++) {
        var word = 0;
        for (var k = 0; k < COUNTERS_A_WORD(); k++) {
            word += counters[COUNTERS_A_WORD() * i + k] * (1 << (COUNTER_BITS() * k));
        }
        var pad = FIRST_WORD_PAD() + i;
        sealedCounters[i] <== isWordUsed[i] * (word + pads[0][pad] + pads[1][pad]);
    }
}

// One trustee's pads: Poseidon of the y of ephemeral * key, the context, the trustee's place and
// a block's number. Each permutation withholds its last element, as v2/slot_noise.circom explains.
template Pads() {
    signal input key[2];
    signal input ephemeralBits[SCALAR_BITS()];
    signal input context[3];
    signal input place;
    signal output out[PADS()];

    signal shared[2] <== EscalarMulAny(SCALAR_BITS())(ephemeralBits, key);
    _ <== shared[0];

    signal blocks[PADS() \ PADS_A_BLOCK()][PADS_A_BLOCK()];
    for (var block = 0; block < PADS() \ PADS_A_BLOCK(); block++) {
        blocks[block] <== PoseidonEx(PADS_A_BLOCK(), PADS_A_BLOCK())(
            [shared[1], context[0], context[1], context[2], place, block, 0, 0, 0, 0, 0, 0], TAG_PAD()
        );
        for (var i = 0; i < PADS_A_BLOCK(); i++) {
            out[PADS_A_BLOCK() * block + i] <== blocks[block][i];
        }
    }
}
