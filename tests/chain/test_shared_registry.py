"""From one deployment to another, with the same credentials."""

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.health import own
from tests.support.offline import asking
from tests.support.surveys import open_asking, spent
from tests.support.world import CONSENTS, survey_file

AGE = asking("age", epsilon=3, repeat="same-answer")


def test_a_wallet_carries_on_with_its_credential_and_budget(world, command, tmp_path):
    (wallet,) = world.enrol()
    old = world.answer(wallet, open_asking(world, AGE, asking("votes_dole", epsilon=1)))
    world.submit(old)

    deploy, path = ("deploy", "--registry", world.deployment_path), tmp_path / "new.json"
    assert command.refused(*deploy)["code"] == "file-exists"
    made = command.ok(*deploy, "--deployment", path)
    assert (made["protocol"], made["version"]) == (2, 2)
    chain = vdp.Chain(world.node, vdp.Deployment.load(path))
    assert chain.deployment.registry == world.deployment.registry

    surveyor = vdp.Surveyor(chain, world.account)
    file = survey_file(questions=[AGE, asking("party", epsilon=2), own("q")], eligibility=None)
    survey = surveyor.open(surveyor.draft(file, world.issuer.id)).survey
    new = wallet.answer(chain, survey, answers={"q": True}, accept=CONSENTS, min_crowd=1)
    assert vdp.submit(chain, world.account, [new]).accepted == 1
    # The same-answer question was paid for once, and has the same answer.
    assert round(spent(wallet)) == 3 + 1 + 2
    assert new.answer_words[0] % 256 == old.answer_words[0] % 256
    for other, response in ((chain, old), (world.chain, new)):
        with refused("wrong-survey"):
            vdp.verify(other, response)
    assert vdp.audit_survey(chain, survey).ok


def test_the_longest_wording(world):
    world.enrol()
    title = "x" * 65_000
    assert world.chain.survey(world.open_survey(title=title)).survey.title == title


def test_nothing_is_deployed_on_a_registry_that_isnt_genuine(world):
    nonce = world.nonce()
    forged = vdp.Deployment(**dict(world.deployment) | {"registry": world.deployment.verifier})
    with refused("unknown-contract"):
        vdp.deploy(world.node, world.account, registry=forged)
    assert world.nonce() == nonce
