// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/comparators.circom";
include "divide.circom";

// Maps a value to its bucket.
//
//   isRange = 0: clamp(floor((value - lower) / step)) to [0, buckets)
//   isRange = 1: 1 if lower <= value < lower + step, else 0
//
// Preconditions: isRange is a bit; value, lower < 2^32; 1 <= step < 2^32; 1 <= buckets < 2^32.
// Under them it is satisfiable for every value, so that being able to answer reveals nothing.
template Bucket() {
    signal input value;
    signal input isRange;
    signal input lower;
    signal input step;
    signal input buckets;
    signal output out;

    signal below <== LessThan(32)([value, lower]);
    signal offset <== (1 - below) * (value - lower);
    signal steps <== Divide(32)(offset, step);

    signal fits <== LessThan(32)([steps, buckets]);
    signal clamped <== buckets - 1 + fits * (steps - (buckets - 1));

    signal inFirstStep <== IsZero()(steps);
    signal inRange <== (1 - below) * inFirstStep;

    out <== clamped + isRange * (inRange - clamped);
}
