// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "lib/unpack.circom";
include "report.circom";
include "slot_noise.circom";

function SLOTS() { return 48; }
function SLOTS_A_WORD() { return 6; }
function SLOT_WORDS() { return SLOTS() \ SLOTS_A_WORD(); }
function ANSWERS_A_WORD() { return 24; }
function REPORT_WORDS() { return SLOTS() \ ANSWERS_A_WORD(); }

// Every self-reported answer, a byte each, the first in the lowest byte of the first word.
template Reports() {
    signal input slots[SLOT_WORDS()];
    signal input values[SLOTS()];
    signal input secret;
    signal input message;
    signal input scope;
    signal output out[REPORT_WORDS()];

    signal (coins[SLOTS()], draws[SLOTS()]) <== SlotNoise(SLOTS())(secret, message, scope);

    // For each slot: its threshold, its last value, and its width less one.
    signal fields[SLOT_WORDS()][3 * SLOTS_A_WORD()];
    for (var i = 0; i < SLOT_WORDS(); i++) {
        fields[i] <== Unpack(18, [24, 7, 7, 24, 7, 7, 24, 7, 7, 24, 7, 7, 24, 7, 7, 24, 7, 7])(slots[i]);
    }

    signal answers[SLOTS()];
    var packed[REPORT_WORDS()];
    for (var i = 0; i < SLOTS(); i++) {
        var word = i \ SLOTS_A_WORD();
        var at = 3 * (i % SLOTS_A_WORD());
        answers[i] <== Report()(
            values[i], fields[word][at], fields[word][at + 1], fields[word][at + 2], coins[i], draws[i]
        );
        // An answer is at most last + spread, so it fits its byte.
        packed[i \ ANSWERS_A_WORD()] += answers[i] * 2**(8 * (i % ANSWERS_A_WORD()));
    }
    out <== packed;
}
