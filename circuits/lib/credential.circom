// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "circomlib/circuits/comparators.circom";
include "circomlib/circuits/eddsaposeidon.circom";
include "range_check.circom";
include "tagged_hash.circom";

// Fails unless the key behind issuerKeyHash signed these values for the owner of `secret`.
// Guarantees to its caller that every attribute is below 2^32.
template SignedCredential() {
    signal input issuerKeyHash;
    signal input issuerKey[2];
    signal input signature[3]; // R8.x, R8.y, S
    signal input secret;
    signal input salt;
    signal input serial;
    signal input expiryDay;
    signal input attributes[16];
    signal output message;

    // Seven attributes to a word. Without the range checks, other values would pack alike.
    var packed[3] = [0, 0, 0];
    for (var i = 0; i < 16; i++) {
        AssertFits(32)(attributes[i]);
        packed[i \ 7] += attributes[i] * 2**(32 * (i % 7));
    }
    signal attributesHash <== TaggedHash(TAG_ATTRIBUTES(), 3)(packed);
    signal commitment <== TaggedHash(TAG_COMMITMENT(), 1)([secret]);
    message <== TaggedHash(TAG_MESSAGE(), 5)([commitment, salt, serial, expiryDay, attributesHash]);

    signal keyHash <== TaggedHash(TAG_ISSUER_KEY(), 2)(issuerKey);
    keyHash === issuerKeyHash;

    // Nothing else may depend on the signature: one message has many valid signatures.
    EdDSAPoseidonVerifier()(
        enabled <== 1,
        Ax <== issuerKey[0],
        Ay <== issuerKey[1],
        R8x <== signature[0],
        R8y <== signature[1],
        S <== signature[2],
        M <== message
    );
}

// Fails unless day <= expiryDay. Precondition: day < 2^24.
template AssertUnexpired() {
    signal input expiryDay;
    signal input day;

    AssertFits(24)(expiryDay);
    signal unexpired <== LessEqThan(24)([day, expiryDay]);
    unexpired === 1;
}
