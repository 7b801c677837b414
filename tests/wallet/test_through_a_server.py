"""Real answers, a restore and an audit, through a server."""

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.light import changing, record_server, relay_to
from tests.support.log_faults import log_ranges
from tests.support.surveys import VOTE, open_asking
from tests.support.world import PASSPHRASE, REWARD, new_address

pytestmark = pytest.mark.slow


def test_answering_restoring_and_auditing(world, proxy, tmp_path):
    (wallet,) = world.enrol()
    wallet.backup(backup := tmp_path / "backup.json")
    survey = open_asking(world, VOTE, max_responses=2)
    with record_server(world) as (url, catch_up), relay_to(url) as relay:

        def light():
            proxy.requests.clear()
            node = vdp.Node(proxy.url)
            return vdp.Chain(node, world.deployment, server=relay.url, home=world.new_home())

        chain, chosen = light(), new_address()
        first = wallet.answer(chain, survey, to=chosen, min_crowd=1)
        copy = vdp.Wallet(world.new_home(), PASSPHRASE, prover=world.prover)
        copy.restore(backup)
        assert copy.answer(chain, survey, to=new_address(), min_crowd=1) != first
        assert wallet.confirm(chain, survey).state == "waiting"
        world.submit(first)
        counted = copy.confirm(chain, survey)
        assert (counted.state, counted.recipient) == ("counted", chosen)

        world.surveyor.extend(survey, max_responses=3)
        world.pass_time(30 * 86_400)
        world.surveyor.refund(survey)
        world.mine(50)
        catch_up()

        restored = vdp.Wallet(world.new_home(), PASSPHRASE)
        restored.restore(backup)
        assert restored.recover(light()) == [survey]
        (reward,) = restored.rewards(light())
        assert (reward.address, reward.amount, reward.has_key) == (chosen, REWARD, False)

        audit = vdp.audit_survey(light(), survey)
        assert audit.checks == vdp.audit_survey(world.chain, survey).checks
        assert audit.ok
        assert {last - first for first, last in log_ranges(proxy)} == {0}
        assert any("--server" in limit for limit in audit.not_established)
        for route in ("responses/blocks", "refunds/blocks", "extensions/blocks"):
            relay.lie = changing(route, lambda _: [])
            with refused("server-unsound"):
                vdp.audit_survey(light(), survey)
