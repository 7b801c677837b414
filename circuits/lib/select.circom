// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";

// out = in[index]. Fails unless index < 2^BITS.
template Select(BITS) {
    var N = 2**BITS;
    signal input in[N];
    signal input index;
    signal output out;

    signal bits[BITS] <== Num2Bits(BITS)(index);

    // A knockout tree in one array: the inputs, then each round's winners.
    signal node[2 * N - 1];
    for (var i = 0; i < N; i++) {
        node[i] <== in[i];
    }
    var next = N;
    for (var round = 0; round < BITS; round++) {
        for (var pair = 0; pair < N >> (round + 1); pair++) {
            var left = 2 * (next - N);
            node[next] <== node[left] + bits[round] * (node[left + 1] - node[left]);
            next++;
        }
    }
    out <== node[2 * N - 2];
}
