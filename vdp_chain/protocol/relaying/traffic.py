"""The batches that a relayer is likely to make of a survey's responses, and their gas."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from vdp_chain.protocol.defaults import DEADLINE_HEADROOM
from vdp_chain.protocol.relaying.batch_gas import BatchGas, largest_batch
from vdp_chain.protocol.relaying.batching import Batching, most_held
from vdp_chain.protocol.relaying.prices import Surcharge

#: The last few batches shrink, and so are worked out one at a time.
_LAST_BATCHES = 4
#: Even a relayer that holds nothing looks at its queue only this often.
_ROUND_SECONDS = 0.25


@dataclass(frozen=True)
class Arrivals:
    """A survey's responses, coming at random times all through it. Bursts would cost less."""

    responses: int
    places: int
    #: The survey's length and its `batch_wait`, in seconds.
    length: int
    batch_wait: int | None
    #: The fewest responses that go together. It is 1 for a survey that isn't mixed.
    least_mix: int = 1
    relayer: Batching = field(default_factory=Batching)

    def batches(self) -> Iterator[tuple[int, float]]:
        """Give how many transactions one relayer sends of each mean size."""
        return self._in_mixes() if self.least_mix > 1 else self._after_waits()

    def _in_mixes(self) -> Iterator[tuple[int, float]]:
        early = max(self.responses // self.least_mix - 1, 0)
        for mixes, size in ((early, self.least_mix), (1, self.responses - early * self.least_mix)):
            transactions = math.ceil(size / self.relayer.batch_size)
            yield mixes * transactions, size / transactions

    def _after_waits(self) -> Iterator[tuple[int, float]]:
        relayer, left = self.relayer, float(self.responses)
        gap, spare = self.length / self.responses, max(self.places - self.responses, 0)
        while left > 0:
            hold = relayer.hold(self.batch_wait, left * gap - DEADLINE_HEADROOM)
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
    """How many transactions, and how much gas, all of a survey's responses are likely to take."""

    responses: int
    batches: int
    gas: int

    @classmethod
    def of(cls, arrivals: Arrivals, gas: BatchGas) -> Self:
        """Add up the gas of the batches that these arrivals make, and of starting the histograms."""
        relayer = arrivals.relayer
        relayer = replace(relayer, batch_size=min(relayer.batch_size, largest_batch(gas.asked)))
        batches = list(replace(arrivals, relayer=relayer).batches())
        total = sum(count * gas.of_batch(size) for count, size in batches)
        total += gas.to_start_words(arrivals.responses)
        return cls(arrivals.responses, sum(count for count, _ in batches), round(total))

    @property
    def gas_per_response(self) -> int:
        """The mean gas of one response, with its share of its transaction."""
        return round(self.gas / self.responses)

    def data_fee(self, surcharge: Surcharge) -> int:
        """Give a rollup's fee for one response, in wei."""
        return surcharge.on_responses(self.responses, self.batches, self.gas) // self.responses

    def cost_per_response(self, gas_price: int, surcharge: Surcharge | None) -> int:
        """Give what one response costs its relayer, in wei."""
        return self.gas_per_response * gas_price + (self.data_fee(surcharge) if surcharge else 0)
