"""Opens surveys that a wallet must judge: small ones, and those whose wording lies."""

import dataclasses

from tests.support.offline import asking
from tests.support.world import survey_file
from vdp_chain.protocol.values import keccak256

VOTE = asking("votes_dole")


def open_asking(world, *questions, **changes):
    return world.open_survey(**{"questions": list(questions), "eligibility": None} | changes)


def open_misworded(world, says, asks):
    said, asked = (
        world.surveyor.draft(survey_file(questions=[question], eligibility=None), world.issuer.id)
        for question in (says, asks)
    )
    return world.surveyor.open(dataclasses.replace(asked, wording=said.wording)).survey


def with_party_renamed(world, reply):
    """A node's reply, as if the issuer's schema called `party` something else."""
    true = world.chain.registry.registration(world.issuer.id).published_schema
    false = true.replace(b'"party"', b'"hobby"')
    reply = reply.replace(true.hex(), false.hex())
    return reply.replace(keccak256(true).hex(), keccak256(false).hex())


def spent(wallet):
    return sum(epsilon for _, epsilon in wallet.budget().spent)
