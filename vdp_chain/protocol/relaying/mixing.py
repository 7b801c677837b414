"""How many public responses must be shuffled together to hide who wrote each.

An issuer knows everyone's signed values and when they enrolled, so it can tell roughly who is in a
mix. A response's signed answers then narrow its guess by a factor c. Among m responses, its best
guess at an author is right at most c times in m. A right guess would give away that person's
self-reported answers, so only surveys that have some are mixed.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from vdp_chain.errors import VdpError
from vdp_chain.protocol.defaults import HIDE_AMONG
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.text import moment

#: The last mix leaves this many seconds before the deadline, which is time to outlast an outage.
#: It is also the least notice with which the contract lets a surveyor close a survey.
LAST_MIX_LEAD = 3600


@dataclass(frozen=True)
class Mixing:
    """What a survey with self-reported questions asks of relayers."""

    #: The best guess at an author is to be right at most once in this many. 1 turns mixing off.
    hide_among: int
    #: c: the product, over the signed questions, of the sum of each column's largest chance.
    narrowing: Fraction

    @classmethod
    def of(cls, asked: Asked, wording: Wording | None) -> Self | None:
        """Give a survey's mixing, or None if it is sealed or has no self-reported questions."""
        if not asked.publishes_own_answers:
            return None
        factors = (word.mechanism.channel().narrowing() for word in asked.words)
        hide_among = (wording.hide_among if wording else None) or HIDE_AMONG
        return cls(hide_among, math.prod(factors, start=Fraction(1)))

    @property
    def is_on(self) -> bool:
        """Whether responses wait for a mix, which a `hide_among` of 1 turns off."""
        return self.hide_among > 1

    @property
    def least_mix(self) -> int:
        """The fewest responses that a relayer sends together, unless no more can come."""
        return math.ceil(self.hide_among * self.narrowing) if self.is_on else 1

    def hidden_among(self, responses: int) -> Fraction:
        """Give n, where the best guess at an author among so many responses is right once in n."""
        return max(responses / self.narrowing, Fraction(1))


def next_mix(held: int, least_mix: int) -> int:
    """Give how many of the held responses may go before the last mix, for which enough must stay."""
    return held - least_mix if held >= 2 * least_mix else 0


def last_mix_at(closes_at: int) -> int:
    """Give the time by which a relayer sends all that it holds, and after which it takes no more."""
    return closes_at - LAST_MIX_LEAD


def too_late_to_mix(survey: int, closes_at: int) -> VdpError:
    """Make the refusal of a response that comes after the survey's last mix."""
    return VdpError(
        "too-late-to-mix",
        f"Survey {survey}'s last mix was due on {moment(last_mix_at(closes_at))}. A later response "
        "would have no others to hide among, so none is taken.",
    )
