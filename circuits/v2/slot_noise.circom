// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/poseidon.circom";
include "canonical_bits.circom";

function TAG_SLOT_NOISE() { return 8; }
function SLOTS_A_SEED() { return 4; }

// Each slot's random numbers: a coin of 24 bits and a draw of 32. They take no value as input, so
// trying other values draws nothing again. Each slot has bits of its own, chosen by its number,
// so two slots with equal parameters still have independent noise.
template SlotNoise(SLOTS) {
    signal input secret;
    signal input message;
    signal input scope;
    signal output coins[SLOTS];
    signal output draws[SLOTS];

    // One permutation, a seed to each element but the last. That one is dropped, since the whole
    // state could be run backwards to the secret.
    var SEEDS = SLOTS \ SLOTS_A_SEED();
    var padded[SEEDS];
    padded[0] = secret;
    padded[1] = message;
    padded[2] = scope;
    signal seeds[SEEDS] <== PoseidonEx(SEEDS, SEEDS)(padded, TAG_SLOT_NOISE());

    for (var i = 0; i < SEEDS; i++) {
        var (someCoins[SLOTS_A_SEED()], someDraws[SLOTS_A_SEED()]) = SplitSeed()(seeds[i]);
        for (var j = 0; j < SLOTS_A_SEED(); j++) {
            coins[SLOTS_A_SEED() * i + j] <== someCoins[j];
            draws[SLOTS_A_SEED() * i + j] <== someDraws[j];
        }
    }
}

// The low 224 bits of a seed, 56 to a slot: its coin, and above that its draw.
template SplitSeed() {
    signal input seed;
    signal output coins[SLOTS_A_SEED()];
    signal output draws[SLOTS_A_SEED()];

    signal bits[254] <== CanonicalBits()(seed);
    for (var slot = 0; slot < SLOTS_A_SEED(); slot++) {
        var coin = 0;
        for (var i = 23; i >= 0; i--) {
            coin += coin + bits[56 * slot + i];
        }
        var draw = 0;
        for (var i = 55; i >= 24; i--) {
            draw += draw + bits[56 * slot + i];
        }
        coins[slot] <== coin;
        draws[slot] <== draw;
    }
    for (var i = 56 * SLOTS_A_SEED(); i < 254; i++) {
        _ <== bits[i];
    }
}
