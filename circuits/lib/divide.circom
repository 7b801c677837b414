// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/comparators.circom";
include "range_check.circom";

// Fails unless quotient and remainder are those of the integer division.
// Preconditions: dividend < 2^BITS and divisor < 2^BITS.
//
// With all four below 2^BITS, quotient * divisor + remainder stays below the field's order, so
// the equation holds over the integers, where remainder < divisor leaves one solution.
template AssertDivision(BITS) {
    signal input dividend;
    signal input divisor;
    signal input quotient;
    signal input remainder;

    assert(2 * BITS < 253);
    AssertFits(BITS)(quotient);
    AssertFits(BITS)(remainder);
    signal remainderIsSmall <== LessThan(BITS)([remainder, divisor]);
    remainderIsSmall === 1;
    dividend === quotient * divisor + remainder;
}

// quotient = floor(dividend / divisor), below 2^BITS.
// Preconditions: dividend < 2^BITS and 1 <= divisor < 2^BITS.
template Divide(BITS) {
    signal input dividend;
    signal input divisor;
    signal output quotient;

    // Hints only: AssertDivision leaves each of them one possible value.
    quotient <-- dividend \ divisor;
    signal remainder <-- dividend % divisor;
    AssertDivision(BITS)(dividend, divisor, quotient, remainder);
}
