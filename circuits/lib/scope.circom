// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "unpack.circom";

// The layout of a scope. Its top 160 bits, the challenge, matter only as part of the whole word.
template Scope() {
    signal input word;
    signal output restricted;
    signal output attribute;
    signal output lower;
    signal output upper;
    signal output openingDay;

    signal fields[6] <== Unpack(6, [1, 4, 32, 32, 24, 160])(word);
    restricted <== fields[0];
    attribute <== fields[1];
    lower <== fields[2];
    upper <== fields[3];
    openingDay <== fields[4];
    _ <== fields[5];
}
