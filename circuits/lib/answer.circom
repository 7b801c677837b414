// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "attribute.circom";
include "bucket.circom";
include "laplace.circom";
include "noise.circom";
include "question_word.circom";
include "window.circom";

// The one noisy answer that a credential has to a question; 0 for an unused slot.
// Fails only if the attribute is missing and the question has no bucket for that.
//
// Preconditions: the word is valid or 0; every attribute is below 2^32.
template Answer() {
    signal input word;
    signal input attributes[16];
    signal input secret;
    signal input message;
    signal input scope;
    signal output out;

    component question = QuestionWord();
    question.word <== word;

    // Every gadget runs for every slot, so those not in use get ones in place of zeros.
    signal unused <== 1 - question.isWindow - question.isLaplace;
    signal buckets <== question.buckets + unused;
    signal step <== question.step + unused;
    signal width <== 1 + question.isWindow * (question.parameters[1] - 1);

    signal (value, missing) <== ReadAttribute()(attributes, question.attribute);
    missing * (1 - unused - question.missingBucket) === 0;

    // "Not stated", if it is counted, is the last bucket, and no real value reaches it.
    signal valueBucket <== Bucket()(
        value, question.isRange, question.lower, step, buckets - question.missingBucket
    );
    signal bucket <== valueBucket + missing * (buckets - 1 - valueBucket);

    signal noiseScope <== (1 - question.sameAnswer) * scope;
    signal bits[NOISE_BITS()] <== NoiseBits()(secret, message, noiseScope, word);

    signal byWindow <== Window()(bucket, buckets, question.parameters[0], width, bits);
    signal byLaplace <== Laplace()(bucket, buckets, question.parameters, bits);
    signal windowPart <== question.isWindow * byWindow;
    out <== windowPart + question.isLaplace * byLaplace;
}
