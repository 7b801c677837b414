"""Opens surveys that a wallet must judge: small ones, and those whose wording lies."""

import dataclasses

from tests.support.offline import asking
from tests.support.world import survey_file

VOTE = asking("votes_dole")


def open_asking(world, *questions, **changes):
    return world.open_survey(**{"questions": list(questions), "eligibility": None} | changes)


def open_misworded(world, says, asks):
    said, asked = (
        world.surveyor.draft(survey_file(questions=[question], eligibility=None), world.issuer.id)
        for question in (says, asks)
    )
    return world.surveyor.open(dataclasses.replace(asked, wording=said.wording)).survey


def spent(wallet):
    return sum(epsilon for _, epsilon in wallet.budget().spent)
