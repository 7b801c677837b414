"""What an issuer's earlier surveys have taken from the budget of someone who answered them all."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, Decimal
from typing import TYPE_CHECKING, Self

from vdp_chain.protocol.defaults import BUDGET
from vdp_chain.protocol.questions.question_word import QuestionWord
from vdp_chain.text import counted

if TYPE_CHECKING:
    from vdp_chain.chain.connection import Chain


@dataclass(frozen=True)
class EarlierSurveys:
    """The signed questions that an issuer's people may already have spent their budgets on."""

    #: The signed questions of each survey that has been answered, or still may be.
    asked: tuple[tuple[QuestionWord, ...], ...] = ()

    @classmethod
    def on_chains(cls, chains: Sequence["Chain"], issuer: int) -> Self:
        """Collect an issuer's answered or open public surveys from every deployment of its registry.

        Surveys go by the issuer's key, as a wallet's budget does, and not by its number.
        """
        key_hash, asked = chains[0].registry.state(issuer).key_hash, []
        for chain in chains:
            for state in chain.surveys.states(range(1, chain.surveys.count() + 1)):
                is_answered = state.responses > 0 or state.status == "open"
                if is_answered and state.inputs.issuer_key_hash == key_hash:
                    # No wallet answers a survey that can't be read.
                    with contextlib.suppress(ValueError):
                        words = chain.version.encoding.unpack(state.inputs).words
                        asked += [words] * chain.version.scheme.limits_totals
        return cls(tuple(words for words in asked if words))

    @property
    def spent(self) -> Decimal:
        """The ε that answering all of them takes from a wallet's budget."""
        return _charge(self.asked)

    def warnings(self, words: tuple[QuestionWord, ...]) -> Iterator[str]:
        """Warn if those who come back couldn't afford a survey with these signed questions."""
        cost, left = (
            _charge((*self.asked, words)) - self.spent,
            max(BUDGET - self.spent, Decimal(0)),
        )
        if not self.asked or cost <= left:
            return
        remedy = "Ask only self-reported questions"
        if allowed := left.quantize(Decimal("0.01"), ROUND_DOWN):
            remedy = f"Drop or soften signed questions until they total at most ε = {allowed}"
        yield (
            f"Whoever answered this issuer's {counted(len(self.asked), 'earlier survey')} has spent "
            f"ε = {self.spent:.2f} of a wallet's default budget of {BUDGET}. This one costs "
            f"{cost:.2f} more, so their wallets will refuse it. {remedy}."
        )


def _charge(surveys: Sequence[Sequence[QuestionWord]]) -> Decimal:
    """Total the surveys' ε, charging a same-answer question only in the first that asks it."""
    total, repeated = Decimal(0), set[QuestionWord]()
    for words in surveys:
        total += sum(word.mechanism.epsilon for word in words if word not in repeated)
        repeated.update(word for word in words if word.same_answer)
    return total
