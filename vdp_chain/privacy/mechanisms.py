"""The two mechanisms, bit for bit as circuits/lib/window.circom and laplace.circom run them.

Like the circuits they use arithmetic in place of branches, so one piece of code gives a holder's
answer from integers and a simulation's answers from arrays.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, ClassVar, Literal

from vdp_chain.privacy.channel import Channel

MAX_BUCKETS = 128
COIN_BITS = 24
COIN_SCALE = 1 << COIN_BITS
NOISE_BITS = 176

_UNIFORM_BITS = 32
_SIGN_BIT = 168

#: An integer, or an array with one for each holder.
Integers = Any
#: Given an offset and a width, the number that those random bits spell. No two draws overlap.
Draw = Callable[[int, int], Integers]


def _draw(noise: int, offset: int, width: int) -> int:
    return noise >> offset & ((1 << width) - 1)


def _uniform_counts(choices: int) -> list[int]:
    """How many of the 2^32 draws u make floor(u * choices / 2^32) equal each choice."""
    starts = [-(-(choice << _UNIFORM_BITS) // choices) for choice in range(choices + 1)]
    return [starts[choice + 1] - starts[choice] for choice in range(choices)]


def _check_buckets(buckets: int) -> None:
    if not 2 <= buckets <= MAX_BUCKETS:
        raise ValueError(f"expected 2 to {MAX_BUCKETS} buckets, got {buckets}")


@dataclass(frozen=True)
class Window:
    """The mechanism that answers near the true bucket, or else at random.

    With probability threshold / 2^24 it gives `bucket + uniform(width)`, and otherwise any answer.
    """

    name: ClassVar[Literal["window"]] = "window"

    buckets: int
    width: int
    threshold: int

    def __post_init__(self) -> None:
        _check_buckets(self.buckets)
        if not 1 <= self.width <= self.buckets:
            raise ValueError(f"expected a width from 1 to {self.buckets}, got {self.width}")
        if not 0 < self.threshold < COIN_SCALE:
            raise ValueError(f"expected a threshold from 1 to 2^24 - 1, got {self.threshold}")

    @property
    def answer_count(self) -> int:
        """How many answers it can give, which is more than the buckets if the width is above 1."""
        return self.buckets + self.width - 1

    @property
    def epsilon(self) -> Decimal:
        """Its exact ε, rounded up to nine places."""
        return _epsilon(self)

    def answer(self, bucket: int, noise: int) -> int:
        """Give one holder's noisy answer, from their bucket and their random bits."""
        return int(self.run(bucket, partial(_draw, noise)))

    def run(self, bucket: Integers, draw: Draw) -> Integers:
        """Give the noisy answer for a bucket, or for an array of them, with bits from `draw`."""
        near = draw(0, COIN_BITS) < self.threshold
        choices = self.answer_count - near * (self.buckets - 1)
        return near * bucket + (draw(COIN_BITS, _UNIFORM_BITS) * choices >> _UNIFORM_BITS)

    def channel(self) -> Channel:
        """Count exactly how many draws lead from each bucket to each answer."""
        near = [self.threshold * count for count in _uniform_counts(self.width)]
        anywhere = [
            (COIN_SCALE - self.threshold) * count for count in _uniform_counts(self.answer_count)
        ]
        rows = []
        for bucket in range(self.buckets):
            row = anywhere.copy()
            for offset, weight in enumerate(near):
                row[bucket + offset] += weight
            rows.append(tuple(row))
        return Channel(COIN_SCALE << _UNIFORM_BITS, tuple(rows))


@dataclass(frozen=True)
class Laplace:
    """The paper's Algorithm 2: `bucket ± magnitude` modulo the buckets, or any answer on "−0".

    Bit k of the magnitude is 1 with probability thresholds[k] / 2^24.
    """

    name: ClassVar[Literal["laplace"]] = "laplace"

    thresholds: tuple[int, ...]

    def __post_init__(self) -> None:
        _check_buckets(self.buckets)
        if not all(0 <= threshold <= COIN_SCALE // 2 for threshold in self.thresholds):
            raise ValueError(f"expected thresholds from 0 to 2^23, got {self.thresholds}")

    @property
    def buckets(self) -> int:
        """The number of buckets, which is two to the power of the magnitude's bits."""
        return 1 << len(self.thresholds)

    @property
    def answer_count(self) -> int:
        """How many answers it can give. The noise wraps round, so there is one for each bucket."""
        return self.buckets

    @property
    def epsilon(self) -> Decimal:
        """Its exact ε, rounded up to nine places."""
        return _epsilon(self)

    def answer(self, bucket: int, noise: int) -> int:
        """Give one holder's noisy answer, from their bucket and their random bits."""
        return int(self.run(bucket, partial(_draw, noise)))

    def run(self, bucket: Integers, draw: Draw) -> Integers:
        """Give the noisy answer for a bucket, or for an array of them, with bits from `draw`."""
        magnitude = sum(
            (draw(COIN_BITS * k, COIN_BITS) < threshold) << k
            for k, threshold in enumerate(self.thresholds)
        )
        positive = draw(_SIGN_BIT, 1)
        shifted = bucket + (2 * positive - 1) * magnitude
        minus_zero = (magnitude == 0) & (positive == 0)
        uniform = draw(_SIGN_BIT + 1, len(self.thresholds))
        return (shifted + minus_zero * (uniform - shifted)) % self.buckets

    def channel(self) -> Channel:
        """Work out the exact chance of each answer from each bucket."""
        size = self.buckets
        magnitudes = [
            math.prod(
                threshold if magnitude >> k & 1 else COIN_SCALE - threshold
                for k, threshold in enumerate(self.thresholds)
            )
            for magnitude in range(size)
        ]
        # Each shift arises from +m and from −(size − m), and gets an equal part of "−0".
        shifts = [
            size * (magnitudes[shift] + (magnitudes[size - shift] if shift else 0)) + magnitudes[0]
            for shift in range(size)
        ]
        rows = tuple(
            tuple(shifts[(answer - bucket) % size] for answer in range(size))
            for bucket in range(size)
        )
        return Channel(2 * size * COIN_SCALE ** len(self.thresholds), rows)


Mechanism = Window | Laplace

#: The paper's Algorithm 1.
TWO_COINS = Window(buckets=2, width=1, threshold=COIN_SCALE // 2)


@lru_cache(maxsize=1024)
def _epsilon(mechanism: Mechanism) -> Decimal:
    return mechanism.channel().epsilon()
