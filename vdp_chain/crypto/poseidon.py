"""Poseidon over BN254 with circomlib's parameters, tagged by purpose."""

import json
from enum import IntEnum
from functools import cache
from operator import add, mul

from gmpy2 import mpz

from vdp_chain import artifacts
from vdp_chain.crypto.field import SCALAR_ORDER

MAX_INPUTS = 5
_FULL_ROUNDS_EACH_END = 4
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


def poseidon(tag: Tag, *inputs: int) -> int:
    if not 1 <= len(inputs) <= MAX_INPUTS:
        raise ValueError(f"expected 1 to {MAX_INPUTS} inputs, got {len(inputs)}")
    if not all(0 <= value < SCALAR_ORDER for value in inputs):
        raise ValueError("expected field elements")

    round_constants, matrix = _parameters(len(inputs) + 1)
    partial_rounds = range(_FULL_ROUNDS_EACH_END, len(round_constants) - _FULL_ROUNDS_EACH_END)
    state = [mpz(int(tag)), *map(mpz, inputs)]
    for number, constants in enumerate(round_constants):
        state = list(map(add, state, constants))
        if number in partial_rounds:
            state[0] = state[0] ** 5 % _ORDER
        else:
            state = [value**5 % _ORDER for value in state]
        state = [sum(map(mul, row, state)) % _ORDER for row in matrix]
    return int(state[0])


@cache
def _parameters(width: int) -> tuple[list[list[mpz]], list[list[mpz]]]:
    found = json.loads(artifacts.POSEIDON_CONSTANTS.read_bytes())["widths"][str(width)]
    constants = [mpz(value, 16) for value in found["round_constants"]]
    by_round = [constants[start : start + width] for start in range(0, len(constants), width)]
    return by_round, [[mpz(value, 16) for value in row] for row in found["matrix"]]
