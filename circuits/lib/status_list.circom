// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";
include "select.circom";
include "tagged_hash.circom";
include "unpack.circom";

// Fails unless the serial's bit is set in the status list behind `root`.
//
// The list is a tree with four children to a node and 128 bits to a leaf. path[level] holds
// all four children of the serial's ancestor at that level, starting with the leaves.
template AssertListed(DEPTH) {
    signal input root;
    signal input serial;
    signal input path[DEPTH][4];

    var widths[DEPTH + 1];
    widths[0] = 7;
    for (var level = 0; level < DEPTH; level++) {
        widths[level + 1] = 2;
    }
    signal position[DEPTH + 1] <== Unpack(DEPTH + 1, widths)(serial);

    signal child[DEPTH];
    signal parent[DEPTH];
    for (var level = 0; level < DEPTH; level++) {
        child[level] <== Select(2)(path[level], position[level + 1]);
        parent[level] <== TaggedHash(TAG_STATUS_NODE(), 4)(path[level]);
        if (level > 0) {
            child[level] === parent[level - 1];
        }
    }
    parent[DEPTH - 1] === root;

    signal leafBits[128] <== Num2Bits(128)(child[0]);
    signal listed <== Select(7)(leafBits, position[0]);
    listed === 1;
}
