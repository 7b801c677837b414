// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/comparators.circom";
include "lib/attribute.circom";
include "lib/bucket.circom";
include "v2/unpack_quickly.circom";

function SIGNED_WORDS() { return 4; }

// Holds slot i to the signed value if word i is a question, and gives the labels: a byte for each
// word, the first lowest, with its bucket if the word is a group and 0 if not.
//
// Preconditions: each word is valid or 0; every attribute is below 2^32.
template SignedWords(SLOTS) {
    signal input words[SIGNED_WORDS()];
    signal input attributes[16];
    signal input values[SLOTS];
    signal input lastValues[SLOTS];
    signal output labels;
    signal output hasLabels;

    component signed[SIGNED_WORDS()];
    signal label[SIGNED_WORDS()];
    var packed = 0;
    var groups = 0;
    for (var i = 0; i < SIGNED_WORDS(); i++) {
        signed[i] = SignedBucket();
        signed[i].word <== words[i];
        signed[i].attributes <== attributes;

        // With a slot of fewer values, only some people could prove, and proving would tell on them.
        signed[i].isQuestion * (lastValues[i] + 1 - signed[i].buckets) === 0;
        signed[i].isQuestion * (values[i] - signed[i].bucket) === 0;

        label[i] <== signed[i].isGroup * signed[i].bucket;
        packed += label[i] * (1 << (8 * i));
        groups += signed[i].isGroup;
    }
    labels <== packed;
    signal hasNoGroups <== IsZero()(groups);
    hasLabels <== 1 - hasNoGroups;
}

// The bucket of the attribute that a signed word reads. Fails only if the value is missing and
// the word has no bucket for that.
template SignedBucket() {
    signal input word;
    signal input attributes[16];
    signal output isQuestion;
    signal output isGroup;
    signal output buckets;
    signal output bucket;

    signal fields[8] <== UnpackQuickly(8, [1, 1, 1, 1, 4, 8, 32, 32])(word);
    isQuestion <== fields[0];
    isGroup <== fields[1];
    var isRange = fields[2];
    var missingBucket = fields[3];
    var attribute = fields[4];
    var lower = fields[6];

    // The gadgets run for an unused word too, which gets ones in place of zeros.
    signal unused <== (1 - isQuestion) * (1 - isGroup);
    buckets <== fields[5] + unused;
    signal step <== fields[7] + unused;

    signal (value, missing) <== ReadAttribute()(attributes, attribute);
    missing * (1 - unused - missingBucket) === 0;

    // "Not stated", if it is counted, is the last bucket, and no real value reaches it.
    signal valueBucket <== Bucket()(value, isRange, lower, step, buckets - missingBucket);
    bucket <== valueBucket + missing * (buckets - 1 - valueBucket);
}
