"""Sealed surveys that have ended, with known noisy answers, for the tests of their results."""

import contextlib
import random
from types import SimpleNamespace

import vdp_chain as vdp
from tests.support.log_faults import on_logs
from tests.support.sealed import SealedWorld
from tests.support.world import ROSTER
from vdp_chain.chain.sealed_surveys import ended_survey
from vdp_chain.chain.sending.payer import send
from vdp_chain.protocol.sealing.posting import pieces_of
from vdp_chain.protocol.sealing.share import combine

PARTIES = ("Democrat", "Independent", "Republican")
#: Two are too few to open, and they take the next smallest group with them.
SIZES = {"Democrat": 14, "Independent": 2, "Republican": 8}
#: The slot of the self-reported yes/no of `sealed_file`.
HAPPY = 4


@contextlib.contextmanager
def sealed_world(folder, prover=None):
    with vdp.devnet() as devnet:
        world = SealedWorld(devnet.url, folder, prover)
        with contextlib.closing(world.issuer):
            yield world


def ended(world, sizes=SIZES, seed=0, **changes):
    """A full survey, with its shares as objects and as files, and each response's noisy answers."""
    survey = world.open_survey(**{"max_responses": sum(sizes.values())} | changes)
    slots, generator = world.chain.survey(survey).survey.slots, random.Random(seed)
    answers = [
        (party, {slot: generator.randrange(each.answer_count) for slot, each in slots.items()})
        for party, size in sizes.items()
        for _ in range(size)
    ]
    world.fill(survey, [(_codes(party), given) for party, given in answers])
    return with_shares(world, survey, answers=answers)


def with_shares(world, survey, **further):
    shares, flags = world.shares(survey), []
    for share in shares:
        flags += ["--share", world.folder / f"share-{survey}-{share.place}.json"]
        share.save(flags[-1])
    tables = combine(ended_survey(world.chain, survey), shares)
    return SimpleNamespace(id=survey, shares=shares, flags=flags, tables=tables, **further)


def with_wrong_sums(share):
    """The share, with its last row's sums changed. Its signature doesn't cover those."""
    row = share.rows[-1]
    part = row.parts[0].model_copy(update={"counters": tuple(x + 1 for x in row.parts[0].counters)})
    rows = (*share.rows[:-1], row.model_copy(update={"parts": (part,)}))
    return share.model_copy(update={"rows": rows})


def with_word_replaced(chain, true, false):
    """A fault that changes the last such word in the event of a reveal."""
    topic = chain.surveys.contract.abi.topic("SurveyRevealed")

    def changed(log):
        data = f"{false:064x}".join(log["data"].rsplit(f"{true:064x}", 1))
        return log | {"data": data} if log["topics"][0] == topic else log

    return on_logs(lambda logs: list(map(changed, logs)))


def reveal_totals(world, survey):
    """Reveal it, and post no tables."""
    world.send(world.chain.surveys.reveal(survey.id, survey.tables.rows[0].parts))


def post(world, survey, pieces=None, account=None):
    for piece in pieces_of(survey.tables) if pieces is None else pieces:
        call = world.chain.surveys.post_tables(survey.id, piece)
        send(world.node, account or world.account, call)


def _codes(party):
    codes = list(ROSTER[0].codes)
    codes[2] = PARTIES.index(party)
    return codes
