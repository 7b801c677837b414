// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "lib/credential.circom";
include "lib/eligibility.circom";
include "lib/scope.circom";
include "lib/status_list.circom";
include "lib/tagged_hash.circom";
include "v2/further_ranges.circom";
include "v3/commitment.circom";
include "v3/counters.circom";
include "v3/noisy_answers.circom";
include "v3/seal.circom";
include "v3/signed_words.circom";

// One part of a holder's response to a sealed survey. docs/sealed-protocol.md gives every encoding.
//
//   1. The issuer signed these attributes for whoever knows `secret`.
//   2. The credential was listed and unexpired when the survey opened, and is in all its ranges.
//   3. Each answer is its slot's mechanism, run on some value that the slot allows. The secret, the
//      credential, the scope and the part's number fix the coins.
//   4. A signed question's slot holds its signed value, and each label is its signed group.
//   5. The counters are those answers, one-hot, and `commitment` commits to them.
//   6. The counters and the commitment's blinding are sealed under both trustees' pads, and the
//      labels under each trustee's alone.
//
// Public, in order: the outputs, which are the response's own; then issuerKeyHash to trusteeKeys,
// which the verifier must have checked to be valid.
template SealedPart(STATUS_DEPTH) {
    signal output nullifier;
    signal output payees;
    signal output commitment[2];
    signal output ephemeralY;
    signal output sealedBlinding[2];
    signal output sealedLabels[TRUSTEES()];
    signal output sealedCounters[COUNTER_WORDS()];

    signal input issuerKeyHash;
    signal input statusRoot;
    signal input scope;
    signal input signedWords[SIGNED_WORDS()];
    signal input furtherRanges;
    signal input slots[SLOT_WORDS()];
    signal input part;
    signal input trusteeKeys[TRUSTEES()][2];

    signal input secret;
    signal input salt;
    signal input serial;
    signal input expiryDay;
    signal input attributes[16];
    signal input issuerKey[2];
    signal input signature[3];
    signal input statusPath[STATUS_DEPTH][4];
    signal input payeesHash;
    signal input values[SLOTS()];
    // The two fresh scalars: r, from which the pads come, and s, which blinds the commitment.
    signal input ephemeral;
    signal input blinding;

    signal message <== SignedCredential()(
        issuerKeyHash, issuerKey, signature, secret, salt, serial, expiryDay, attributes
    );

    component survey = Scope();
    survey.word <== scope;
    AssertListed(STATUS_DEPTH)(statusRoot, serial, statusPath);
    AssertUnexpired()(expiryDay, survey.openingDay);
    AssertEligible()(attributes, survey.restricted, survey.attribute, survey.lower, survey.upper);
    AssertInFurtherRanges()(attributes, furtherRanges);

    signal (answers[SLOTS()], lastValues[SLOTS()], lastAnswers[SLOTS()]) <==
        NoisyAnswers()(slots, values, secret, message, scope, part);
    signal (labels, hasLabels) <== SignedWords(SLOTS())(signedWords, attributes, values, lastValues);

    signal (counters[COUNTERS()], isWordUsed[COUNTER_WORDS()]) <== Counters(SLOTS())(answers, lastAnswers);
    signal blindingHalves[2];
    (commitment, blindingHalves) <== Commitment()(counters, blinding);

    nullifier <== TaggedHash(TAG_NULLIFIER(), 2)([secret, scope]);
    (ephemeralY, sealedBlinding, sealedLabels, sealedCounters) <== Seal()(
        trusteeKeys, ephemeral, [scope, nullifier, part], blindingHalves, labels, hasLabels, counters, isWordUsed
    );

    // The square keeps the payees in a constraint of their own, so that the proof binds them.
    payees <== payeesHash;
    signal payeesSquared <== payees * payees;
}

component main {
    public [issuerKeyHash, statusRoot, scope, signedWords, furtherRanges, slots, part, trusteeKeys]
} = SealedPart(8);
