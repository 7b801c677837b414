// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";

// The same constraints as lib/unpack.circom, which protocol 2's pinned witness program keeps as it
// is. A shift takes the place of its power, which is a third of a witness's time for 48 slots.
template UnpackQuickly(N, WIDTHS) {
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
            field += bits[offset + j] * (1 << j);
        }
        fields[i] <== field;
        offset += WIDTHS[i];
    }
}
