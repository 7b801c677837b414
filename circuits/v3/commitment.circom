// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/babyjub.circom";
include "circomlib/circuits/bitify.circom";
include "circomlib/circuits/escalarmulfix.circom";
include "circomlib/circuits/mux3.circom";
include "v3/counters.circom";
include "v3/generators.circom";

// The subgroup's order is below 2^251.
function SCALAR_BITS() { return 251; }
function LOW_HALF_BITS() { return 126; }

// The Pedersen commitment sum(word[i] * G[i]) + blinding * H, where a word is twelve counters of
// 20 bits, the first lowest. It also splits the blinding in two, so that neither half's sum over
// a survey wraps round the field.
//
// Precondition: every counter is a bit.
template Commitment() {
    signal input counters[COUNTERS()];
    signal input blinding;
    signal output out[2];
    signal output blindingHalves[2];

    signal bits[SCALAR_BITS()] <== Num2Bits(SCALAR_BITS())(blinding);
    var halves[2] = [0, 0];
    for (var i = 0; i < SCALAR_BITS(); i++) {
        halves[i \ LOW_HALF_BITS()] += bits[i] * (1 << (i % LOW_HALF_BITS()));
    }
    blindingHalves <== halves;

    signal blinded[2] <== EscalarMulFix(SCALAR_BITS(), BLINDING_GENERATOR())(bits);
    // As a template's argument, the table is worked out when compiling, and not for each witness.
    out <== AddChosenPoints(COUNTERS() \ 3, counterTable())(blinded, counters);
}

// Adds to `start` one of eight fixed points for each three bits. The addition is complete, so it
// holds for the identity and for equal points too.
template AddChosenPoints(WINDOWS, TABLE) {
    signal input start[2];
    signal input bits[3 * WINDOWS];
    signal output out[2];

    signal chosen[WINDOWS][2];
    signal sum[WINDOWS + 1][2];
    sum[0] <== start;
    for (var i = 0; i < WINDOWS; i++) {
        chosen[i] <== MultiMux3(2)(TABLE[i], [bits[3 * i], bits[3 * i + 1], bits[3 * i + 2]]);
        (sum[i + 1][0], sum[i + 1][1]) <== BabyAdd()(sum[i][0], sum[i][1], chosen[i][0], chosen[i][1]);
    }
    out <== sum[WINDOWS];
}

// For each three counters, the x and then the y of every sum of their points. Counter k of word i
// has the point 2^(20k) * G[i].
function counterTable() {
    var generators[COUNTER_WORDS()][2] = WORD_GENERATORS();
    var table[COUNTERS() \ 3][2][8];
    var point[2];
    for (var counter = 0; counter < COUNTERS(); counter++) {
        if (counter % COUNTERS_A_WORD() == 0) {
            point = generators[counter \ COUNTERS_A_WORD()];
        } else {
            for (var i = 0; i < COUNTER_BITS(); i++) {
                point = addPoints(point, point);
            }
        }
        var window = counter \ 3;
        var known = 1 << (counter % 3);
        table[window][1][0] = 1;
        for (var i = 0; i < known; i++) {
            var sum[2] = addPoints([table[window][0][i], table[window][1][i]], point);
            table[window][0][known + i] = sum[0];
            table[window][1][known + i] = sum[1];
        }
    }
    return table;
}

function addPoints(p, q) {
    var twist = 168696 * p[0] * q[0] * p[1] * q[1];
    return [
        (p[0] * q[1] + p[1] * q[0]) / (1 + twist),
        (p[1] * q[1] - 168700 * p[0] * q[0]) / (1 - twist)
    ];
}
