// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "range_check.circom";

// The answers, a byte each, under the hash of the recipient and the relayer.
// Precondition: every answer is below 256.
template Payload(QUESTIONS) {
    signal input answers[QUESTIONS];
    signal input payeesHash;
    signal output out;

    // Unchecked, this free input could wrap round the field and cancel any answers.
    assert(8 * QUESTIONS + 220 <= 253);
    AssertFits(220)(payeesHash);

    var packed = payeesHash * 2**(8 * QUESTIONS);
    for (var i = 0; i < QUESTIONS; i++) {
        packed += answers[i] * 2**(8 * i);
    }
    out <== packed;
}
