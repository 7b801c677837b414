// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";
include "circomlib/circuits/comparators.circom";
include "lib/range_check.circom";

function COUNTER_BITS() { return 20; }
function COUNTERS_A_WORD() { return 12; }
function COUNTER_WORDS() { return 21; }
function COUNTERS() { return COUNTERS_A_WORD() * COUNTER_WORDS(); }

// The answers, one-hot. A slot has a counter for each of its answers but 0, straight after the
// counters of the slot before. It also says which words hold any slot's counters.
//
// Fails, for every holder alike, if a slot has over 64 answers or the slots need over 252 counters.
// Precondition: 0 <= answers[i] <= lastAnswers[i].
template Counters(SLOTS) {
    signal input answers[SLOTS];
    signal input lastAnswers[SLOTS];
    signal output bits[COUNTERS()];
    signal output isWordUsed[COUNTER_WORDS()];

    // start[i] is 2 to the power of slot i's first counter's number.
    signal start[SLOTS];
    signal placed[SLOTS];
    signal widths[SLOTS];
    signal powers[SLOTS];
    signal isZero[SLOTS];
    var used = 0;
    var sum = 0;
    for (var i = 0; i < SLOTS; i++) {
        start[i] <== i == 0 ? 1 : start[i - 1] * widths[i - 1];
        widths[i] <== PowerOfTwo(6)(lastAnswers[i]);
        powers[i] <== PowerOfTwo(6)(answers[i]);
        isZero[i] <== IsZero()(answers[i]);
        // Answer a sets the slot's counter a - 1, and answer 0 sets none.
        placed[i] <== start[i] * (powers[i] - isZero[i]) / 2;
        used += lastAnswers[i];
        sum += placed[i];
    }
    _ <== widths[SLOTS - 1];

    // So no power above wraps round the field, and the sum is of different powers of two.
    AssertFits(8)(COUNTERS() - used);
    bits <== Num2Bits(COUNTERS())(sum);

    for (var word = 0; word < COUNTER_WORDS(); word++) {
        isWordUsed[word] <== LessThan(8)([COUNTERS_A_WORD() * word, used]);
    }
}

// out = 2^exponent. Fails unless exponent < 2^BITS.
template PowerOfTwo(BITS) {
    signal input exponent;
    signal output out;

    signal bits[BITS] <== Num2Bits(BITS)(exponent);
    signal product[BITS];
    for (var i = 0; i < BITS; i++) {
        var factor = 1 + bits[i] * ((1 << (1 << i)) - 1);
        product[i] <== i == 0 ? factor : product[i - 1] * factor;
    }
    out <== product[BITS - 1];
}
