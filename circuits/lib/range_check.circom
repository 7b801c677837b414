// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";

// Fails unless 0 <= in < 2^BITS.
template AssertFits(BITS) {
    signal input in;

    assert(BITS <= 253);
    _ <== Num2Bits(BITS)(in);
}
