"""The mutants that survive, each with the reason why it accepts, counts and pays the same."""

_BY_REASON = {
    "It only saves gas: a point times 1 is itself.": (
        "BatchVerifier._addClaims: iszero(success) -> true",
        "BatchVerifier._addMultiple: gt(scalar, 1) -> true",
    ),
    "A refused multiplication leaves the point as it was, and the next precompile that takes it "
    "refuses it too. One that ran out of gas leaves too little to go on.": (
        "BatchVerifier._addClaims: iszero(scale(pair, factor)) -> false",
        "BatchVerifier._addMultiple: staticcall(gas(), 7, scratch, 96, scratch, 64) -> true",
        "BatchVerifier._addMultiple: ok -> true",
    ),
    "A failed pairing writes nothing, so the word compared with 1 is still the batch's hash.": (
        "BatchVerifier._pairingIsOne: "
        "staticcall(gas(), 8, add(pairs, 32), mul(32, mload(pairs)), 0, 32) -> true",
        "BatchVerifier._pairingIsOne: ok -> true",
    ),
    "Ragged claims never end where the loop over them does, so `eq(claim, end)` refuses them.": (
        "BatchVerifier.verifyBatch: claims.length % CLAIM_WORDS != 0 -> false",
    ),
    "It only saves gas: an unused slot's answer would go to a counter that nothing reads.": (
        "Histograms.startsOf: !question.isUsed() -> false",
    ),
}

EXPLAINED = {name: reason for reason, names in _BY_REASON.items() for name in names}
