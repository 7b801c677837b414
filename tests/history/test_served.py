"""With a server: what is asked of whom, and what becomes of each lie."""

import json
import shutil

import pytest
import requests

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.light import changing, dropping, flipping, record_server, relay_to
from tests.support.log_faults import log_ranges
from tests.support.proxy import Failure, proxy_to
from tests.support.world import PASSPHRASE, survey_file
from vdp_chain.chain.history import history
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.protocol.encoding.statement import nullifier_of
from vdp_chain.protocol.identity.credential import new_code
from vdp_chain.wallet.records.store import WalletStore

pytestmark = pytest.mark.slow

#: Where an opening's data has the number of its publication, on protocol 2.
PUBLICATION = 25 * 32 - 1


class Served:
    """Three surveys and two publications. A copy of the wallet has answered survey 1."""

    def __init__(self, world, proxy, relay, catch_up, home):
        self.world, self.proxy, self.relay, self.catch_up = world, proxy, relay, catch_up
        self.home = home
        (self.wallet,) = world.enrol()
        for count in (70, 0, 5):
            world.flood(world.open_survey(max_responses=500), count)
        self.wallet.backup(world.folder / "backup.json")
        catch_up()

    def chain(self):
        """As a new run of a command would make it."""
        self.proxy.requests.clear()
        self.relay.asked.clear()
        return self.world.chain_at(self.proxy.url, server=self.relay.url, home=self.home)

    def review(self, survey=3):
        found = self.wallet.review(self.chain(), survey, min_crowd=1)
        return found.live.survey.title, found.crowd, found.obstacle

    def answer_elsewhere(self, wallet, survey):
        (holding,) = WalletStore(wallet.home, PASSPHRASE).read().holdings
        self.world.plant(
            survey,
            nullifier_of(holding.secret, self.world.chain.surveys.state(survey).inputs.scope),
        )

    def asked(self, route):
        return [ranges for each, ranges in self.relay.asked if each == route]


@pytest.fixture
def servers_node(world):
    with proxy_to(world.url) as running:
        yield running


@pytest.fixture
def served(world, proxy, servers_node, tmp_path):
    with record_server(world, servers_node.url) as (url, catch_up), relay_to(url) as relay:
        yield Served(world, proxy, relay, catch_up, tmp_path / "light")
    (world.folder / "backup.json").unlink()


def test_the_node_is_asked_for_no_logs_and_the_server_only_for_what_is_new(served, world):
    title, crowd, obstacle = served.review()
    assert (title, obstacle) == ("The 1996 electorate", None)
    assert crowd == world.chain.issuer(1).crowd
    assert log_ranges(served.proxy) == []
    assert served.asked("nullifiers") == ["1:0:70,3:0:5"]

    served.review()
    assert served.relay.asked == []
    world.flood(1, 2)
    world.open_survey()
    served.catch_up()
    served.review()
    assert served.relay.asked == [
        ("listings", "1:3:4"),
        ("nullifiers", "1:64:72"),
        ("openings", "4:0:1"),
    ]


def test_ended_surveys_are_no_longer_asked_about(served, world):
    world.pass_time(30 * 86_400)
    world.mine(100)
    progress = world.chain.surveys.contract.call("progressOf", []).data[:4].hex()
    served.wallet.recover(served.chain())
    assert progress in json.dumps(served.proxy.requests)
    world.mine()
    served.wallet.recover(served.chain())
    assert progress not in json.dumps(served.proxy.requests)


def test_lists_and_profiles_are_the_same_as_from_the_node(served, world):
    def seen(chain):
        return [each.to_json() for each in (*chain.list_surveys(), *chain.list_issuers())]

    assert seen(served.chain()) == seen(world.chain)
    # Only the block of the issuer's last publication, for its time.
    assert [last - first for first, last in log_ranges(served.proxy)] == [0]


LIES = {
    "another key": ("registrations", flipping(40)),
    "another schema": ("registrations", flipping(-40)),
    "no registration": ("registrations", lambda _: []),
    "a smaller crowd": ("publications", flipping(95)),
    "no last publication": ("publications", lambda records: records[:-1]),
    "other wording": ("openings", flipping(-40)),
    "another reward": ("openings", flipping(127)),
    "an earlier publication": ("openings", None),
    "a publication to come": ("openings", flipping(PUBLICATION, 128)),
    "nonsense": ("openings", lambda _: [b"nonsense"]),
    "a hidden survey": ("listings", dropping(40)),
    "another scope": ("listings", flipping(-1)),
    "a changed nullifier": ("nullifiers", flipping(0)),
    "a hidden nullifier": ("nullifiers", dropping(16)),
    "swapped nullifiers": ("nullifiers", lambda each: [each[0][16:] + each[0][:16]]),
}


def test_each_lie_is_caught_and_nothing_false_is_kept(served, world):
    truth = served.review()
    newest = world.chain.registry.state(1).publications
    for name, (route, change) in LIES.items():
        served.home = world.new_home()
        served.relay.lie = changing(route, change or flipping(PUBLICATION, newest ^ (newest - 1)))
        with pytest.raises(vdp.VdpError, match="Use another server") as caught:
            served.review()
        assert caught.value.code == "server-unsound", name
        served.relay.lie = None
        assert served.review() == truth, name


@pytest.mark.parametrize(
    "reply", [{}, {"block": 1, "found": []}, {"block": 1, "found": [{"total": 1, "data": [7]}]}]
)
def test_a_reply_of_the_wrong_shape(served, reply):
    served.relay.lie = lambda *_: reply
    with refused("server-unsound"):
        served.chain().list_surveys()


def test_an_issuers_false_root_isnt_blamed_on_the_server(served, world):
    registry, draft = world.chain.registry, world.draft()
    before = registry.state(1)
    world.send(registry.publish(before, StatusList(before.issued, [0]), []))
    world.send(world.chain.surveys.open(draft.terms, draft.wording.published()))
    served.catch_up()
    with refused("wrong-status-root"):
        served.review(4)


def test_a_server_cant_hide_an_undone_revocation_from_a_surveyor_or_the_audit(served, world):
    registry, draft = world.chain.registry, world.draft()
    issued = registry.state(1).issued
    for after, revoked in ((StatusList(issued, [0]), [0]), (StatusList(issued), [])):
        world.send(registry.publish(registry.state(1), after, revoked))
    world.send(world.chain.surveys.open(draft.terms, draft.wording.published()))
    served.catch_up()
    served.relay.lie = changing("publications", lambda all_: [*all_[:-2], all_[-1], all_[-1]])
    assert served.chain().issuer(1).has_sound_root
    with refused("wrong-status-root"):
        vdp.Surveyor(served.chain(), world.account).draft(survey_file(), 1)
    checks = vdp.audit_survey(served.chain(), 4).checks
    assert [each.ok for each in checks if each.name == "issuer"] == [False]

    # Nor by saying that the survey froze the second publication, which has the same root.
    shutil.rmtree(served.home)
    served.relay.lie = changing("openings", flipping(PUBLICATION, 4 ^ 2))
    with refused("server-unsound"):
        vdp.audit_survey(served.chain(), 4)


def test_what_a_server_hasnt_read_yet_comes_from_the_node(served, world, servers_node, monkeypatch):
    head = world.node.block().number
    servers_node.fault = lambda *_: Failure("it is down")
    served.answer_elsewhere(served.wallet, 3)
    world.open_survey()
    assert served.review()[2].code == "already-answered"
    assert min(first for first, _ in log_ranges(served.proxy)) == head + 1

    monkeypatch.setattr(history, "_MOST_BLOCKS_BEHIND", 1)
    served.home = world.new_home()
    with refused("server-behind", "2 blocks behind"):
        served.review()


def test_a_group_of_openings_is_asked_for_once_though_the_node_gave_some(served, world):
    world.chain_at(served.proxy.url, home=served.home).list_surveys()
    later = world.open_survey()
    served.catch_up()
    scopes = {each: world.chain.surveys.state(each).inputs.scope for each in range(1, later + 1)}
    chain = served.chain()
    for _ in range(2):
        assert chain.surveys.openings_together(scopes).keys() == scopes.keys()
    assert served.asked("openings") == [f"{later}:0:1"]


def test_the_server_sees_the_same_search_from_anyone_who_finds_nothing_new(served, world):
    (other,) = world.enrol()
    served.answer_elsewhere(served.wallet, 1)
    served.catch_up()
    assert served.wallet.recover(served.chain()) == [1]
    # Among its neighbours' openings, so not even this shows which survey it was.
    assert served.asked("openings") == ["1:0:1,2:0:1,3:0:1"]

    def requests_of(wallet):
        served.home = world.new_home()
        wallet.status(served.chain())
        return list(served.relay.asked), list(served.proxy.requests)

    assert requests_of(served.wallet) == requests_of(other)


def test_a_wallet_finds_the_answers_of_a_copy_that_it_never_knew_of(served, world):
    (wallet,) = world.enrol()
    survey = world.open_survey(max_responses=9000)
    for _ in range(42):
        world.flood(survey, 200)
    served.answer_elsewhere(wallet, survey)
    served.catch_up()
    assert wallet.recover(served.chain()) == [survey]


def test_finding_a_copys_answer_to_an_open_survey_makes_no_request(served, world):
    (other,) = world.enrol()

    def requests_of(wallet):
        served.home = homes[wallet]
        return wallet.recover(served.chain()), list(served.relay.asked), list(served.proxy.requests)

    homes = {wallet: world.new_home() for wallet in (served.wallet, other)}
    for wallet in homes:
        requests_of(wallet)
    served.answer_elsewhere(served.wallet, 1)
    served.catch_up()
    (found, *asked), (nothing, *also_asked) = map(requests_of, homes)
    assert (found, nothing, asked) == ([1], [], also_asked)


def test_what_a_new_wallet_skipped_is_read_after_a_restore(served, world):
    wallet = vdp.Wallet(world.new_home(), PASSPHRASE)
    served.answer_elsewhere(served.wallet, 1)
    served.catch_up()
    wallet.request(served.chain(), 1, new_code())
    assert wallet.recover(served.chain()) == []
    wallet.restore(world.folder / "backup.json")
    assert wallet.recover(served.chain()) == [1]


def test_a_new_wallet_starts_from_the_digests_of_its_day(served, world):
    wallet = vdp.Wallet(home := world.new_home(), PASSPHRASE)
    wallet.request(served.chain(), 1, new_code())
    assert served.asked("nullifiers") == []
    wallet.backup(world.new_home())
    wallet.home = home
    served.answer_elsewhere(wallet, 1)
    served.catch_up()
    assert wallet.recover(served.chain()) == [1]
    assert served.asked("nullifiers") == ["1:64:71"]


def test_the_command_line_takes_everything_from_a_url(served, world, command):
    expected = command.ok("survey", "list")
    url = served.relay.url
    for place in (url, f"{url}/deployment.json", f"{url}/deployments/{world.deployment.surveys}/"):
        flags = ("--deployment", place, "--server", place.removesuffix("/deployment.json"))
        served.relay.asked.clear()
        assert command.ok("survey", "list", *flags, VDP_HOME=world.new_home()) == expected
        assert served.asked("openings")
    error = command.refused("survey", "list", VDP_SERVER_URL=world.url, VDP_HOME=world.new_home())
    assert error["code"] == "server-refused"
    assert "leave out --server" in error["message"]
    assert command("deploy", "--deployment", url).status == 2


def test_the_route_refuses_too_much_and_knows_nothing_of_absent_subjects(served):
    def get(route):
        return requests.get(f"{served.relay.url}/api/v1/records/{route}", timeout=60)

    for route in (
        "openings?of=1:0:33",
        "nullifiers?of=1:0:32769",
        "listings?of=" + ",".join(["1:0:1"] * 201),
    ):
        assert "at most" in get(route).json()["error"]["message"]
    assert {get(route).status_code for route in ("responses?of=1:0:1", "openings?of=1")} == {400}
    for route in (f"nullifiers?of={2**160}:0:5", f"credits/blocks?of={2**160}:9:5"):
        assert get(route).json()["found"] == [{"total": 0, "data": [""]}]
