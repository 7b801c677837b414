// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/comparators.circom";
include "lib/range_check.circom";
include "unpack_quickly.circom";

// The window mechanism of lib/window.circom, on a value that the holder chooses from 0 to `last`.
// A slot stores its number of values and its width each less one, so an unused slot is all zeros:
// its only value is 0, and so is its only answer.
//
// Preconditions: coin, threshold < 2^24; draw < 2^32; last, spread < 2^7.
template Report() {
    signal input value;
    signal input threshold;
    signal input last;
    signal input spread;
    signal input coin;
    signal input draw;
    signal output out;

    // Beyond these bounds, an answer would be counted in another slot's histogram.
    AssertFits(7)(value);
    AssertFits(7)(last - value);

    signal near <== LessThan(24)([coin, threshold]);
    signal choices <== 1 + spread + (1 - near) * last;

    // uniform(m) = floor(draw * m / 2^32), the top part of a 40-bit product.
    signal product[2] <== UnpackQuickly(2, [32, 8])(draw * choices);
    _ <== product[0];

    out <== near * value + product[1];
}
