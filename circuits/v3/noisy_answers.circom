// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/poseidon.circom";
include "v2/reports.circom";

function TAG_PART_NOISE() { return 10; }

// Each slot's noisy answer, as v2/reports.circom gives it, with the slot's last value and its last
// answer. Both of those are 0 for an unused slot.
template NoisyAnswers() {
    signal input slots[SLOT_WORDS()];
    signal input values[SLOTS()];
    signal input secret;
    signal input message;
    signal input scope;
    signal input part;
    signal output answers[SLOTS()];
    signal output lastValues[SLOTS()];
    signal output lastAnswers[SLOTS()];

    signal (coins[SLOTS()], draws[SLOTS()]) <== PartNoise(SLOTS())(secret, message, scope, part);

    // A slot's fields: its threshold; its last value, as the low bit and the rest, which is the
    // middle value; its width less one; and whether it is dependent.
    var FIELDS = 5;
    var slotWidths[FIELDS] = [24, 1, 6, 7, 1];
    var wordWidths[FIELDS * SLOTS_A_WORD()];
    for (var i = 0; i < FIELDS * SLOTS_A_WORD(); i++) {
        wordWidths[i] = slotWidths[i % FIELDS];
    }
    signal fields[SLOT_WORDS()][FIELDS * SLOTS_A_WORD()];
    for (var i = 0; i < SLOT_WORDS(); i++) {
        fields[i] <== UnpackQuickly(FIELDS * SLOTS_A_WORD(), wordWidths)(slots[i]);
    }

    var middles[SLOTS()];
    var isDependent[SLOTS()];
    for (var i = 0; i < SLOTS(); i++) {
        var word = i \ SLOTS_A_WORD();
        var at = FIELDS * (i % SLOTS_A_WORD());
        var spread = fields[word][at + 3];
        middles[i] = fields[word][at + 2];
        isDependent[i] = fields[word][at + 4];
        lastValues[i] <== fields[word][at + 1] + 2 * middles[i];
        lastAnswers[i] <== lastValues[i] + spread;
        answers[i] <== Report()(values[i], fields[word][at], lastValues[i], spread, coins[i], draws[i]);
    }
    AssertSkippedAreMiddle(SLOTS())(values, isDependent, middles);
}

// Each slot's coin and draw, as v2/slot_noise.circom gives them. The part's number is one more
// input, so that the same slot of two parts has independent noise.
template PartNoise(SLOTS) {
    signal input secret;
    signal input message;
    signal input scope;
    signal input part;
    signal output coins[SLOTS];
    signal output draws[SLOTS];

    var SEEDS = SLOTS \ SLOTS_A_SEED();
    var padded[SEEDS];
    padded[0] = secret;
    padded[1] = message;
    padded[2] = scope;
    padded[3] = part;
    signal seeds[SEEDS] <== PoseidonEx(SEEDS, SEEDS)(padded, TAG_PART_NOISE());

    for (var i = 0; i < SEEDS; i++) {
        var (someCoins[SLOTS_A_SEED()], someDraws[SLOTS_A_SEED()]) = SplitSeed()(seeds[i]);
        for (var j = 0; j < SLOTS_A_SEED(); j++) {
            coins[SLOTS_A_SEED() * i + j] <== someCoins[j];
            draws[SLOTS_A_SEED() * i + j] <== someDraws[j];
        }
    }
}
