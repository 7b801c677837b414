"""How many of the health survey's responses its issuer can name, from a real relayer's batches.

People from the health roster enrol at random times, and answer some minutes later. The relayer and
the contracts are real, and only the proofs are stubbed. The issuer knows who enrolled and when,
their signed values, how long people take to answer, and the relayer's rules. It reads the noisy
signed answers and their blocks from the chain, and picks the likeliest assignment of all responses
to all people. It also tries supposing that the chain kept the order of arrival, and gets the
better of the two scores.
"""

import argparse
import contextlib
import random
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.stats import lognorm

import vdp_chain as vdp
from tools.bulk_responses import proofs_unchecked, relay_over_time, unproved_response
from vdp_chain.demo.inputs import Inputs
from vdp_chain.privacy.mechanisms import NOISE_BITS
from vdp_chain.protocol.relaying.mixing import last_mix_at
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.storage.vault import GeneratedPassphrase

MOST_NAMED = 0.05

#: The seconds from enrolling to answering: six minutes at the median, and 2 to 16 for most.
_DELAY = lognorm(0.5, scale=360)
_LONGEST_DELAY = 3600
#: Blocks that are no further apart than this carry one mix or batch.
_SAME_RELEASE_SECONDS = 3
#: The attack by order allows for this many places of error.
_ORDER_SPREAD = 2
_NEVER = 1e-300

_SETTINGS: dict[str, dict[str, object]] = {
    "The default": {},
    "hide_among = 1": {"hide_among": 1},
    'hide_among = 1, batch_wait = "6h"': {"hide_among": 1, "batch_wait": "6h"},
}

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Seen:
    """What the issuer knows. People and responses are each in their own order in time."""

    enrolled_at: NDArray[np.int64]
    #: For each person, and each signed question.
    buckets: NDArray[np.int64]
    sent_at: NDArray[np.int64]
    #: For each response, and each signed question.
    answers: NDArray[np.int64]

    def releases(self) -> NDArray[np.int64]:
        """Number the mix or batch that each response was in."""
        return np.cumsum(np.diff(self.sent_at, prepend=self.sent_at[0]) > _SAME_RELEASE_SECONDS)


@dataclass(frozen=True)
class Outcome:
    """The share of responses that were named, each mix's size, and the bound that those give."""

    named: float
    sizes: list[int]
    best_guess: float | None


def by_answers(seen: Seen, survey: Survey) -> Matrix:
    """Give the log-likelihood of each response's signed answers, for each person."""
    total = np.zeros((len(seen.buckets), len(seen.answers)))
    for slot, word in enumerate(survey.asked.words):
        chances = np.log(np.array(word.mechanism.channel().rows, dtype=float))
        total += chances[np.ix_(seen.buckets[:, slot], seen.answers[:, slot])]
    return total


def by_time(seen: Seen, longest_hold: float, kept_back: int) -> Matrix:
    """Give the log of the chance that each person's response left when each response did.

    At each release the relayer sends a random part of what it holds, and keeps `kept_back`.
    """
    release = seen.releases()
    sizes = np.bincount(release)
    times = seen.sent_at[np.searchsorted(release, np.arange(len(sizes)))]
    held, earlier, columns = np.zeros(len(seen.enrolled_at)), 0.0, []
    for number, (time, size) in enumerate(zip(times, sizes, strict=True)):
        since = max(earlier, time - longest_hold)
        held += _DELAY.cdf(time - seen.enrolled_at) - _DELAY.cdf(since - seen.enrolled_at)
        share = 1 if number == len(sizes) - 1 else size / (size + kept_back)
        columns.append(held * share)
        held, earlier = held * (1 - share), time
    return np.log(np.column_stack(columns)[:, release] + _NEVER)


def by_order(seen: Seen) -> Matrix:
    """Give a log-likelihood that supposes that the responses kept the order of enrolment."""
    places = np.arange(len(seen.sent_at))
    return np.asarray(-np.abs(places[:, None] - places) / _ORDER_SPREAD, dtype=float)


def share_named(likelihood: Matrix, authors: NDArray[np.int64]) -> float:
    """Assign responses to people in the likeliest way, and give the share that is right."""
    people, responses = linear_sum_assignment(likelihood, maximize=True)
    return float(np.mean(authors[responses] == people))


class Employer:
    """The issuer of the health roster, which also opens the surveys."""

    def __init__(self, node: vdp.Node, folder: Path) -> None:
        self._folder, self._account = folder, vdp.development_account(node)
        chain = self.chain = vdp.Chain(node, vdp.deploy(node, self._account))
        self._inputs = Inputs.read("health", None, None, None, None)
        issuer = vdp.Issuer.create(
            folder / "issuer", chain, GeneratedPassphrase(), self._account, self._inputs.schema
        )
        with contextlib.closing(issuer):
            issuer.invite(list(self._inputs.people), reserve=True)
            issuer.publish(self._account)
        self._issuer = issuer.id

    def open(self, terms: dict[str, object]) -> int:
        """Open the example's survey with these terms changed, and give its number."""
        surveyor = vdp.Surveyor(self.chain, self._account)
        file = vdp.SurveyFile(**dict(self._inputs.survey) | terms)
        return surveyor.open(surveyor.draft(file, self._issuer)).survey

    def attack(self, number: int, responses: int, seed: int) -> Outcome:
        """Let people answer that survey through a relayer with the default settings, and name them."""
        chain, draw = self.chain, random.Random(seed)  # noqa: S311
        live = chain.survey(number)
        survey, state, words = live.survey, live.state, live.survey.asked.words
        everyone = (
            [word.bucketing.bucket_of(person.codes[word.bucketing.attribute]) for word in words]
            for person in self._inputs.people
        )
        # Someone who lacks a value that is asked for can't answer.
        able = [cast("list[int]", each) for each in everyone if None not in each]
        buckets = draw.sample(able, responses)
        span = state.now + 1, last_mix_at(state.closes_at) - 2 * _LONGEST_DELAY
        enrolled_at = np.sort([draw.randrange(*span) for _ in buckets])
        delays = np.minimum(_DELAY.rvs(responses, random_state=seed), _LONGEST_DELAY).astype(int)
        noisy = [
            bytes(
                word.mechanism.answer(bucket, draw.getrandbits(NOISE_BITS))
                for word, bucket in zip(words, each, strict=True)
            )
            for each in buckets
        ]
        made = [
            unproved_response(chain, state, person, self._account.address, answers)
            for person, answers in enumerate(noisy)
        ]
        arrivals = sorted(
            zip((enrolled_at + delays).tolist(), made, strict=True), key=lambda x: x[0]
        )
        relayer = vdp.Relayer(self._folder / f"queue-{number}.db", chain, self._account)
        with contextlib.closing(relayer), proofs_unchecked(chain):
            relay_over_time(chain.node, relayer, arrivals)

        accepted = list(chain.surveys.accepted(number))
        if len(accepted) != responses:
            raise RuntimeError(f"only {len(accepted)} responses were counted")
        author_of = {response.nullifier: person for person, response in enumerate(made)}
        authors = np.array([author_of[int.from_bytes(event.nullifier)] for event, _ in accepted])
        blocks = chain.node.blocks([log.block for _, log in accepted])
        seen = Seen(
            enrolled_at,
            np.array(buckets),
            sent_at=np.array([block.timestamp for block in blocks]),
            answers=np.array([list(event.answers[: len(words)]) for event, _ in accepted]),
        )
        mixing = survey.mixing if survey.mixing and survey.mixing.is_on else None
        hold = relayer.policy.batching.wait(survey.batch_wait) + _SAME_RELEASE_SECONDS
        timing = by_time(seen, np.inf, mixing.least_mix) if mixing else by_time(seen, hold, 0)
        answers, sizes = by_answers(seen, survey), np.bincount(seen.releases()).tolist()
        return Outcome(
            named=max(share_named(answers + each, authors) for each in (timing, by_order(seen))),
            sizes=sizes,
            best_guess=float(1 / mixing.hidden_among(min(sizes))) if mixing else None,
        )


def main() -> int:
    """Attack a survey under each setting, and fail if the default lets too many be named."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--responses", type=int, default=1_200)
    parser.add_argument("--days", type=int, default=14)
    parser.add_argument("--seeds", type=int, default=3, help="how many surveys, for the default")
    given = parser.parse_args()

    worst = 0.0
    with tempfile.TemporaryDirectory() as folder, vdp.devnet() as devnet:
        employer = Employer(vdp.Node(devnet.url), Path(folder))
        for name, terms in _SETTINGS.items():
            for seed in range(1 if terms else given.seeds):
                survey = employer.open(terms | {"closes": f"{given.days}d"})
                found = employer.attack(survey, given.responses, seed)
                bound = f" The bound is {found.best_guess:.1%}." if found.best_guess else ""
                print(
                    f"{name}, seed {seed}: {found.named:.1%} named. {given.responses:,} responses "
                    f"left in {len(found.sizes):,} lots of {min(found.sizes)} to "
                    f"{max(found.sizes)}.{bound}",
                    flush=True,
                )
                worst = worst if terms else max(worst, found.named)
    return int(worst > MOST_NAMED)


if __name__ == "__main__":
    sys.exit(main())
