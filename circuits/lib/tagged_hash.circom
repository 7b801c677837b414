// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/poseidon.circom";

// Tag 0 is plain Poseidon, which only the signature's own challenge uses.
function TAG_COMMITMENT() { return 1; }
function TAG_ATTRIBUTES() { return 2; }
function TAG_MESSAGE() { return 3; }
function TAG_ISSUER_KEY() { return 4; }
function TAG_STATUS_NODE() { return 5; }
function TAG_NULLIFIER() { return 6; }
function TAG_NOISE() { return 7; }

// Poseidon with the hash's purpose in the capacity element. No input reaches that element, so
// no choice of inputs makes a hash for one purpose the same computation as a hash for another.
template TaggedHash(TAG, N) {
    signal input in[N];
    signal output out;

    signal squeezed[1] <== PoseidonEx(N, 1)(in, TAG);
    out <== squeezed[0];
}
