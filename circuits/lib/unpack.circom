// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";

// Splits a word into N fields of the given widths, lowest bits first.
// Fails unless the word fits their total, so every field comes out range-checked.
template Unpack(N, WIDTHS) {
    signal input word;
    signal output fields[N];

    var total = 0;
    for (var i = 0; i < N; i++) {
        total += WIDTHS[i];
    }
    // Below the field's order, a word has only one decomposition.
    assert(total <= 253);
    signal bits[total] <== Num2Bits(total)(word);

    var offset = 0;
    for (var i = 0; i < N; i++) {
        var field = 0;
        for (var j = 0; j < WIDTHS[i]; j++) {
            field += bits[offset + j] * 2**j;
        }
        fields[i] <== field;
        offset += WIDTHS[i];
    }
}
