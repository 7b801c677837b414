"""The batches that a relayer is likely to make of a survey's responses, and their gas."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from vdp_chain.protocol.batching import Batching, most_held
from vdp_chain.protocol.defaults import DEADLINE_MARGIN
from vdp_chain.surveyor.batch_gas import BatchGas

#: The last few batches shrink, and so are worked out one at a time.
_LAST_BATCHES = 4
#: Even a relayer that holds nothing looks at its queue only this often.
_ROUND_SECONDS = 0.25


@dataclass(frozen=True)
class Arrivals:
    """At random times, all through the survey. Responses that come in bursts cost less."""

    responses: int
    places: int
    #: The survey's length and its `batch_wait`, in seconds.
    length: int
    batch_wait: int | None

    def batches(self) -> Iterator[tuple[int, float]]:
        """How many there are of each mean size, from one relayer with the default settings."""
        relayer, left = Batching(), float(self.responses)
        gap, spare = self.length / self.responses, max(self.places - self.responses, 0)
        while left > 0:
            hold = relayer.hold(self.batch_wait, left * gap - DEADLINE_MARGIN)
            size = min(1 + max(hold, _ROUND_SECONDS) / gap if gap > 0 else 1, relayer.batch_size)
            if self.batch_wait:
                size = min(size, most_held(left + spare))
            # No response is sent in parts.
            size = left if left - size < 1 / 2 else size
            count = max(1, int(left / size - _LAST_BATCHES) // 2)
            yield count, size
            left -= count * size


@dataclass(frozen=True)
class Traffic:
    responses: int
    batches: int
    gas: int

    @classmethod
    def of(cls, arrivals: Arrivals, gas: BatchGas) -> Self:
        batches = list(arrivals.batches())
        total = sum(count * gas.of_batch(size) for count, size in batches)
        total += gas.to_start_words(arrivals.responses)
        return cls(arrivals.responses, sum(count for count, _ in batches), round(total))

    @property
    def gas_per_response(self) -> int:
        return round(self.gas / self.responses)
