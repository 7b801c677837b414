"""One person, one response, for one survey on one chain."""

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.world import survey_file

pytestmark = pytest.mark.slow


def refused_on_chain(world, response):
    """By the contract itself, with the checks of `submit` left out."""
    for call in (
        world.chain.surveys.submit([response]),
        world.chain.surveys.submit_batch([response]),
    ):
        with refused("invalid-proof"):
            world.send(call)


def test_exactly_one_of_a_lost_credential_and_its_replacement_can_answer(world, monkeypatch):
    (lost,) = world.enrol(1)
    before = world.open_survey()
    replacement = world.wallet_for(world.issuer.reinvite(lost.person))
    unpublished = world.open_survey()
    world.publish()
    after = world.open_survey()

    lost.set_budget(total=100)
    cases = [
        (before, lost, replacement),
        (unpublished, lost, replacement),
        (after, replacement, lost),
    ]
    for survey, able, unable in cases:
        assert world.submit(world.answer(able, survey)).accepted == 1
        with refused("credential-revoked" if unable is lost else "credential-unpublished"):
            world.answer(unable, survey)

    # It is the circuit that stops it, and not only the wallet.
    monkeypatch.setattr("vdp_chain.wallet.review.review.credential_obstacle", lambda *_, **__: None)
    for survey, _, unable in cases:
        with refused("unprovable", "AssertListed"):
            world.answer(unable, survey)


def test_a_survey_reorged_away_and_reopened_with_no_reward(world):
    (wallet,) = world.enrol(1)
    before = world.snapshot()
    survey = world.open_survey()
    review = wallet.review(world.chain, survey, min_crowd=1)
    response = world.answer(wallet, survey)
    world.revert(before)
    assert world.open_survey(reward="0", relayer_fee="0") == survey

    with refused("wrong-survey"):
        world.submit(response)
    refused_on_chain(world, response)
    with refused("survey-changed"):
        world.answer(wallet, review)
    assert wallet.status(world.chain).answers[0].state == "elsewhere"


def test_the_chain_id_alone_makes_another_scope(world):
    (wallet,) = world.enrol(1)
    draft = world.surveyor.draft(survey_file(), world.issuer.id)
    before, when, openings = world.snapshot(), world.node.now() + 100, []
    for chain_id in (31337, 1337):
        world.revert(before)
        before = world.snapshot()
        world.node.request("anvil_setChainId", chain_id)
        world.node.request("evm_setNextBlockTimestamp", when)
        world.node = vdp.Node(world.url)
        world.chain = vdp.Chain(
            world.node, world.deployment.model_copy(update={"chain_id": chain_id})
        )
        survey = vdp.Surveyor(world.chain, world.account).open(draft).survey
        openings.append(world.chain.survey(survey).survey.opening)
        if chain_id == 31337:
            response = world.answer(wallet, survey)

    assert openings[0].terms == openings[1].terms
    assert openings[0].scope != openings[1].scope
    assert not world.chain.surveys.gives_its_scope(openings[0])
    refused_on_chain(world, response)
    # The credential is pinned to its chain too.
    with refused("no-credential"):
        world.answer(wallet, survey)
