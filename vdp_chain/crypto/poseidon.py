"""Poseidon over BN254 with circomlib's parameters, tagged by purpose."""

import json
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from operator import mul

from gmpy2 import mpz, pack, unpack

from vdp_chain import artifacts
from vdp_chain.crypto.field import SCALAR_ORDER

MAX_INPUTS = 5
#: How many elements `wide_poseidon` gives.
WIDE_OUTPUTS = 12
_FULL_ROUNDS_EACH_END = 4
#: Room for a sum of thirteen products of two field elements, and a constant.
_LANE_BITS = 512
_ORDER = mpz(SCALAR_ORDER)


class Tag(IntEnum):
    """A hash's purpose. It fills the capacity element, which no input can reach."""

    SIGNATURE = 0  # plain Poseidon, as circomlib's EdDSA uses it
    COMMITMENT = 1
    ATTRIBUTES = 2
    MESSAGE = 3
    ISSUER_KEY = 4
    STATUS_NODE = 5
    NULLIFIER = 6
    NOISE = 7
    SLOT_NOISE = 8
    SUCCESSION = 9
    PART_NOISE = 10
    PAD = 11


def poseidon(tag: Tag, *inputs: int) -> int:
    """Hash one to five field elements into one, for the purpose that the tag names."""
    if not 1 <= len(inputs) <= MAX_INPUTS:
        raise ValueError(f"expected 1 to {MAX_INPUTS} inputs, got {len(inputs)}")
    return int(_permute(tag, inputs)[0] % _ORDER)


def wide_poseidon(tag: Tag, *inputs: int) -> list[int]:
    """Twelve elements from one permutation of thirteen, with the inputs padded by zeros.

    The last is withheld, since the whole state could be run backwards to the inputs.
    """
    if len(inputs) > WIDE_OUTPUTS:
        raise ValueError(f"expected at most {WIDE_OUTPUTS} inputs, got {len(inputs)}")
    state = _permute(tag, [*inputs, *[0] * (WIDE_OUTPUTS - len(inputs))])
    return [int(value % _ORDER) for value in state[:WIDE_OUTPUTS]]


def _permute(tag: Tag, inputs: Sequence[int]) -> list[mpz]:
    """The final state, not yet reduced."""
    if not all(0 <= value < SCALAR_ORDER for value in inputs):
        raise ValueError("expected field elements")

    constants, columns = _parameters(len(inputs) + 1)
    partial_rounds = range(_FULL_ROUNDS_EACH_END, len(constants) - 1 - _FULL_ROUNDS_EACH_END)
    packed = pack([int(tag), *inputs], _LANE_BITS) + constants[0]
    for number, following in enumerate(constants[1:]):
        state = [value % _ORDER for value in unpack(packed, _LANE_BITS)]
        if number in partial_rounds:
            state[0] = state[0] ** 5 % _ORDER
        else:
            state = [value**5 % _ORDER for value in state]
        packed = sum(map(mul, columns, state), following)
    return list(unpack(packed, _LANE_BITS))


@cache
def _parameters(width: int) -> tuple[list[mpz], list[mpz]]:
    """Each round's constants, then a zero for after the last; and the matrix's columns.

    A vector is packed into one integer, a lane to an element, so that multiplying by the matrix
    takes a product for each column and not for each cell. That is three times as fast.
    """
    is_wide = width > MAX_INPUTS + 1
    file = artifacts.WIDE_POSEIDON_CONSTANTS if is_wide else artifacts.POSEIDON_CONSTANTS
    found = json.loads(file.read_bytes())["widths"][str(width)]

    def packed(vector: Sequence[str]) -> mpz:
        return pack([mpz(value, 16) for value in vector], _LANE_BITS)

    flat = found["round_constants"]
    by_round = [packed(flat[start : start + width]) for start in range(0, len(flat), width)]
    return [*by_round, mpz(0)], list(map(packed, zip(*found["matrix"], strict=True)))
