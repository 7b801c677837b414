"""The enums of contracts/test/Recipient.sol and Tokens.sol."""

from enum import IntEnum

Manner = IntEnum(
    "Manner", "ACCEPTS REVERTS BURNS_GAS RE_ENTERS NEEDS_MOST_OF_THE_CAP REVERTS_AT_LENGTH", start=0
)
Quirk = IntEnum(
    "Quirk",
    "NONE FEE_FROM_RECIPIENT FEE_FROM_SENDER RETURNS_NOTHING MOVES_AND_RETURNS_FALSE REVERTS BURNS_GAS "
    "NEEDS_MOST_OF_THE_CAP",
    start=0,
)
