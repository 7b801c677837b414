"""The proof's twenty public signals."""

from vdp_chain.protocol.questions.slot import REPORTED_SLOTS

PUBLIC_SIGNALS = 20
#: The nullifier, the payload and the reports. A survey's responses share the rest.
OWN_SIGNALS = 4
ANSWERS_A_WORD = 24


def pack_reports(reports: bytes) -> tuple[int, ...]:
    return tuple(
        int.from_bytes(reports[at : at + ANSWERS_A_WORD], "little")
        for at in range(0, REPORTED_SLOTS, ANSWERS_A_WORD)
    )


def public_signals(
    signed: tuple[int, ...], reports: bytes, further_ranges: int, slots: tuple[int, ...]
) -> tuple[int, ...]:
    """`signed` is protocol 1's nine."""
    nullifier, payload, *shared = signed
    return (nullifier, payload, *pack_reports(reports), *shared, further_ranges, *slots)
