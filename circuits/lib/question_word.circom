// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "unpack.circom";

// The layout of a question word. An unused slot is the word 0.
template QuestionWord() {
    signal input word;
    signal output isWindow;
    signal output isLaplace;
    signal output isRange;
    signal output missingBucket;
    signal output sameAnswer;
    signal output attribute;
    signal output buckets;
    signal output lower;
    signal output step;
    // Window: its threshold, then its width. Laplace: a threshold for each bit of the magnitude.
    signal output parameters[7];

    signal fields[16] <== Unpack(16, [1, 1, 1, 1, 1, 4, 8, 32, 32, 24, 24, 24, 24, 24, 24, 24])(word);
    isWindow <== fields[0];
    isLaplace <== fields[1];
    isRange <== fields[2];
    missingBucket <== fields[3];
    sameAnswer <== fields[4];
    attribute <== fields[5];
    buckets <== fields[6];
    lower <== fields[7];
    step <== fields[8];
    for (var i = 0; i < 7; i++) {
        parameters[i] <== fields[9 + i];
    }
}
