"""The chance that an issuer names a response's author, and what would lower it."""

import bisect
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from vdp_chain.protocol.defaults import HIDE_AMONG, LEAST_CROWD
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.relaying.mixing import LAST_MIX_LEAD, Mixing
from vdp_chain.protocol.survey.compiler import compile_word
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.text import counted, duration, quoted

_EPSILON_STEP = Decimal("0.1")

TOO_SHORT_TO_MIX = (
    f"Its last mix leaves {duration(LAST_MIX_LEAD)} before the deadline, and no answer is taken "
    "after that, so nobody could answer. Set closes later."
)


@dataclass(frozen=True)
class Naming:
    """How well an issuer could guess who gave a response.

    It supposes that the issuer knows everyone's signed values, and when each person answered.
    """

    #: None if the survey has no self-reported questions, and so isn't mixed.
    mixing: Mixing | None
    #: How many are expected to answer, at most.
    respondents: int
    #: How many could answer, where that is known.
    crowd: int | None
    #: The survey's `max_responses`.
    places: int
    #: Nobody sees a sealed response's answers, so there is no author to name.
    is_sealed: bool = False

    @property
    def least_mix(self) -> int:
        """The fewest responses that a relayer sends together. It is 1 unless they are mixed."""
        return self.mixing.least_mix if self.mixing else 1

    @property
    def smallest_mix(self) -> int:
        """The smallest mix to expect. Too few respondents for two mixes all go in one."""
        least = self.least_mix
        return least if least == 1 or self.respondents >= 2 * least else self.respondents

    @property
    def best_guess(self) -> float | None:
        """The most often that the best guess at an author is right: c over the smallest mix.

        It is None for a sealed survey.
        """
        return None if self.is_sealed else self._chance

    @property
    def _chance(self) -> float:
        return float(1 / self.mixing.hidden_among(self.smallest_mix)) if self.mixing else 1.0

    @property
    def sentence(self) -> str:
        """That risk, and what mixing means for payment, in words for the surveyor."""
        mixing = self.mixing
        if self.is_sealed:
            return (
                "Responses are sealed, so they need no mixing. While one trustee is honest, nobody "
                "sees a response's answers."
            )
        if mixing is None:
            return (
                "Responses aren't mixed, so the issuer may tell whose each is. They hold only "
                "values that it knows already."
            )
        if not mixing.is_on:
            return (
                "Responses aren't mixed, so the issuer could name nearly every author by when "
                "they answered."
            )
        return (
            f"With {counted(self.respondents, 'respondent')}, the issuer's best guess at a "
            f"response's author is right at most {_percent(self._chance)} of the time. The "
            f"signed answers narrow a guess {float(mixing.narrowing):,.1f} times, so relayers "
            f"wait for mixes of {mixing.least_mix:,}. People are paid when their mix leaves, at "
            f"the latest {duration(LAST_MIX_LEAD)} before the deadline, when answering ends."
        )

    def is_too_short(self, seconds: int) -> bool:
        """Whether a survey of this length would be past its last mix as soon as it opened."""
        return self.least_mix > 1 and seconds <= LAST_MIX_LEAD

    def to_json(self) -> dict[str, float] | None:
        """Give the `mixing` part of a plan's JSON. None with no self-reported questions."""
        if self.mixing is None:
            return None
        return {
            "hide_among": self.mixing.hide_among,
            "narrowing": float(self.mixing.narrowing),
            "least_mix": self.mixing.least_mix,
        }


def naming_of(
    wording: Wording, asked: Asked, respondents: int, crowd: int | None, places: int
) -> Naming:
    """Assess the risk for the most people who can answer, given the places and the crowd."""
    most = min(respondents, places, crowd or places)
    return Naming(Mixing.of(asked, wording), most, crowd, places, asked.seal is not None)


def naming_warnings(
    naming: Naming, wording: Wording, asked: Asked, schema: Schema
) -> Iterator[str]:
    """Warn if the issuer could name authors too often, and say what would prevent that."""
    mixing, crowd = naming.mixing, naming.crowd
    if mixing is None:
        return
    if mixing.hide_among < LEAST_CROWD:
        yield (
            f"hide_among is {mixing.hide_among}, and by default wallets refuse a survey with "
            f"self-reported questions below {LEAST_CROWD}. Leave it out, for {HIDE_AMONG}."
        )
    wanted = max(mixing.hide_among, LEAST_CROWD)
    if mixing.hidden_among(naming.respondents) >= wanted:
        return
    chance = _percent(float(1 / mixing.hidden_among(naming.respondents)))
    verdict = (
        f"Among {counted(naming.respondents, 'respondent')}, the issuer could name a response's "
        f"author up to {chance} of the time, and so read their own answers."
    )
    least = math.ceil(LEAST_CROWD * mixing.narrowing)
    if crowd is not None and mixing.hidden_among(crowd) < LEAST_CROWD:
        verdict += f" By default wallets refuse that in a crowd of {crowd:,}."
    elif crowd is None and mixing.hidden_among(naming.respondents) < LEAST_CROWD:
        verdict += f" By default wallets refuse it unless the issuer lists {least:,} people."
    if naming.places < least:
        verdict += (
            f" With a max_responses below {least:,}, wallets tell each person their real chance."
        )
    most = Fraction(naming.respondents, wanted)
    remedies = [*_dropping(wording, asked, most), *_softening(wording, asked, schema, most)]
    remedies.append(f"get {math.ceil(wanted * mixing.narrowing):,} people to answer")
    yield f"{verdict} For 1 time in {wanted:,}, {'; or '.join(remedies)}."


def _dropping(wording: Wording, asked: Asked, most: Fraction) -> Iterator[str]:
    """Name the fewest signed questions without which c is at most `most`."""
    factors = {
        spec.name: word.mechanism.channel().narrowing()
        for spec, word in zip(wording.signed, asked.words, strict=True)
    }
    for count in range(1, len(factors) + 1):
        left = {
            dropped: math.prod(factor for name, factor in factors.items() if name not in dropped)
            for dropped in itertools.combinations(factors, count)
        }
        best = min(left, key=left.__getitem__)
        if left[best] <= most:
            yield f"drop the signed question{'s' * (count > 1)} {', '.join(map(quoted, best))}"
            return


def _softening(wording: Wording, asked: Asked, schema: Schema, most: Fraction) -> Iterator[str]:
    """Give the highest limit on the signed questions' epsilons under which c is at most `most`."""
    signed = [
        (spec, word, spec.epsilon or word.mechanism.epsilon)
        for spec, word in zip(wording.signed, asked.words, strict=True)
    ]

    def is_too_high(limit: Decimal) -> bool:
        try:
            softer = tuple(
                compile_word(spec.model_copy(update={"epsilon": limit}), schema, wording.as_of)
                if epsilon > limit
                else word
                for spec, word, epsilon in signed
            )
        except ValueError:
            # Some mechanisms can't be made for so low an epsilon.
            return True
        mixing = Mixing.of(replace(asked, words=softer), wording)
        return mixing is None or mixing.narrowing > most

    steps = math.ceil(max((epsilon for *_, epsilon in signed), default=0) / _EPSILON_STEP)
    limits = [step * _EPSILON_STEP for step in range(1, steps)]
    if enough := bisect.bisect_left(limits, True, key=is_too_high):
        yield f"lower each signed question's epsilon to at most {limits[enough - 1]}"


def _percent(share: float) -> str:
    """Format a share as a percentage, rounded up since it is a bound."""
    return f"{math.ceil(round(share * 1000, 6)) / 10:g}%"
