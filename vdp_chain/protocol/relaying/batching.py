"""When held responses are sent. Relayers follow these rules, and wallets and plans reckon on them."""

from dataclasses import dataclass

from vdp_chain.protocol.defaults import LONGEST_WAIT, MAX_BATCH, USUAL_WAIT
from vdp_chain.protocol.survey.survey import Terms
from vdp_chain.protocol.values import SECONDS_A_DAY

#: With no more places than this to spare, nothing is held.
_LAST_PLACES = 3


@dataclass(frozen=True)
class Batching:
    """A relayer's terms. `asked` is always a survey's `batch_wait`, and all times are in seconds."""

    shortest_wait: float = USUAL_WAIT
    longest_wait: float = LONGEST_WAIT
    batch_size: int = MAX_BATCH
    #: The percentage of a least fee that pays for a transaction, and so is shared within a batch.
    discount: int = 0

    def wait(self, asked: int | None) -> float:
        """Give a survey's wait, held between this relayer's shortest and longest."""
        return max(self.shortest_wait, min(asked or 0, self.longest_wait))

    def hold(self, asked: int | None, time_left: float) -> float:
        """Give the longest that a response which arrives now is held.

        A survey's own wait takes at most half the time left, so that an outage or a spike in the
        price of gas needn't cost anyone their reward.
        """
        latest = time_left / 2 if asked else time_left
        return max(0, min(self.wait(asked), latest))

    def least_fee(self, alone: int, terms: Terms, opening_day: int, asked: int | None) -> int:
        """Lower the fee for a response that is sent `alone` by its share of a likely batch.

        It depends only on what never changes, so that a wallet gets the relayer's own figure.
        """
        if not asked:
            return alone
        length = terms.closes_at - opening_day * SECONDS_A_DAY
        others = min(
            terms.max_responses * int(self.wait(asked)) // max(length, 1),
            terms.max_responses // 2,
            self.batch_size - 1,
        )
        return alone - alone * self.discount * others // (100 * (others + 1))


def most_held(room: float) -> float:
    """Give how many held responses make a relayer send them, as others could take their places.

    It is half of the places left, so two relayers together never hold more than there is room for.
    """
    return max(1, min(room / 2, room - _LAST_PLACES))
