// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "lib/answer.circom";
include "lib/credential.circom";
include "lib/eligibility.circom";
include "lib/payload.circom";
include "lib/scope.circom";
include "lib/status_list.circom";
include "lib/tagged_hash.circom";

// One holder's response to one survey. docs/protocol.md gives every encoding.
//
//   1. The issuer signed these attributes for whoever knows `secret`.
//   2. The credential was listed and unexpired when the survey opened, and is eligible.
//   3. Each answer is the question's mechanism, run on the signed value with coins that the
//      secret, the credential and the scope fix.
//   4. The nullifier and the payload bind the response to this survey and to its payees.
//
// Public, in order: nullifier, payload, issuerKeyHash, statusRoot, scope, questions.
// The verifier must have checked that the scope and each question word are valid.
template Response(QUESTIONS, STATUS_DEPTH) {
    signal output nullifier;
    signal output payload;

    signal input issuerKeyHash;
    signal input statusRoot;
    signal input scope;
    signal input questions[QUESTIONS];

    signal input secret;
    signal input salt;
    signal input serial;
    signal input expiryDay;
    signal input attributes[16];
    signal input issuerKey[2];
    signal input signature[3];
    signal input statusPath[STATUS_DEPTH][4];
    signal input payeesHash;

    signal message <== SignedCredential()(
        issuerKeyHash, issuerKey, signature, secret, salt, serial, expiryDay, attributes
    );

    component survey = Scope();
    survey.word <== scope;
    AssertListed(STATUS_DEPTH)(statusRoot, serial, statusPath);
    AssertUnexpired()(expiryDay, survey.openingDay);
    AssertEligible()(attributes, survey.restricted, survey.attribute, survey.lower, survey.upper);

    signal answers[QUESTIONS];
    for (var i = 0; i < QUESTIONS; i++) {
        answers[i] <== Answer()(questions[i], attributes, secret, message, scope);
    }

    nullifier <== TaggedHash(TAG_NULLIFIER(), 2)([secret, scope]);
    payload <== Payload(QUESTIONS)(answers, payeesHash);
}

component main {public [issuerKeyHash, statusRoot, scope, questions]} = Response(4, 8);
