// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "unpack_quickly.circom";
include "report.circom";
include "skipping.circom";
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

    signal answers[SLOTS()];
    var packed[REPORT_WORDS()];
    var middles[SLOTS()];
    var isDependent[SLOTS()];
    for (var i = 0; i < SLOTS(); i++) {
        var word = i \ SLOTS_A_WORD();
        var at = FIELDS * (i % SLOTS_A_WORD());
        middles[i] = fields[word][at + 2];
        isDependent[i] = fields[word][at + 4];
        var last = fields[word][at + 1] + 2 * middles[i];
        answers[i] <== Report()(values[i], fields[word][at], last, fields[word][at + 3], coins[i], draws[i]);
        // An answer is at most last + spread, so it fits its byte.
        packed[i \ ANSWERS_A_WORD()] += answers[i] * (1 << (8 * (i % ANSWERS_A_WORD())));
    }
    AssertSkippedAreMiddle(SLOTS())(values, isDependent, middles);
    out <== packed;
}
