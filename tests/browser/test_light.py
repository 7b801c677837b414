"""What the wallet takes from its server, what it keeps, and what it does about a lie."""

import json
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.light import changing, dropping, flipping
from tests.support.surveys import VOTE, open_asking
from tests.support.world import PASSPHRASE

pytestmark = pytest.mark.slow

WARNING = "doesn’t bear out"


class Answered:
    """Surveys 1 and 2 are open. A copy of the backed-up wallet has filled survey 3."""

    def __init__(self, world):
        self.wallet, other = world.enrol(2)
        self.wallet.backup(backup := world.folder / "backup.json")
        self.backup = backup
        for places in (5, 5, 1):
            open_asking(world, VOTE, max_responses=places)
        world.submit(world.answer(other, 1))
        world.submit(world.answer(self.wallet, 3))

    def restore_on(self, phone, site):
        phone.page.goto(f"{site.url}/wallet")
        phone.press("I have a backup file")
        phone.restore(self.backup, PASSPHRASE)
        phone.press("Continue")
        self.is_seen_on(phone)

    def is_seen_on(self, phone):
        phone.sees("Your surveys", "You can answer 2 surveys")
        expect(phone.card(3)).to_contain_text("Counted")


def reopen(phone):
    phone.page.reload()
    phone.requests.clear()
    phone.unlock(PASSPHRASE)


def records_asked(phone):
    urls = (urlsplit(each.url) for each in phone.requests if "/records/" in each.url)
    return {(url.path.partition("/records/")[2], unquote(url.query)) for url in urls}


def log_queries(phone):
    bodies = [json.loads(each.post_data) for each in phone.requests if each.url.endswith("/rpc")]
    return [body["params"][0] for body in bodies if body["method"] == "eth_getLogs"]


def test_it_keeps_what_it_has_checked_and_never_looks_up_a_payment(world, site, phone):
    answered = Answered(world)
    site.catch_up()
    answered.restore_on(phone, site)
    assert ("openings", "of=1:0:1,2:0:1,3:0:1") in records_asked(phone)
    assert log_queries(phone) == []

    reopen(phone)
    answered.is_seen_on(phone)
    phone.go("history")
    phone.sees("Your history", "Earned in all0.001 ether")
    phone.open(3)
    phone.sees("Your answers were counted", "can’t tell where it is")
    assert (records_asked(phone), log_queries(phone)) == (set(), [])


def test_each_lie_is_caught_and_the_node_is_read_instead(world, site, new_phone):
    answered = Answered(world)
    site.catch_up()
    lies = {
        "registrations": flipping(40),
        "publications": flipping(95),
        "openings": flipping(-40),
        "listings": dropping(40),
        "nullifiers": flipping(0),
    }

    def lying_about(kind):
        def serve(route):
            route.fulfill(json=changing(kind, lies[kind])(kind, route.fetch().json()))

        return serve

    for kind in lies:
        phone = new_phone()
        phone.page.route(f"**/records/{kind}?*", lying_about(kind))
        answered.restore_on(phone, site)
        phone.sees("Your surveys", WARNING)
        phone.page.unroute_all(behavior="ignoreErrors")
        phone.page.close()

    # With no server, one pass serves all three surveys, and it too is kept.
    phone = new_phone()
    phone.page.route("**/records/**", lambda route: route.abort())
    answered.restore_on(phone, site)
    expect(phone.page.get_by_role("main")).not_to_contain_text(WARNING)
    assert len(log_queries(phone)) == 1
    reopen(phone)
    answered.is_seen_on(phone)
    assert log_queries(phone) == []


def test_a_new_wallet_reads_no_response_from_before_it_joined(world, site, phone):
    (other,) = world.enrol()
    survey = open_asking(world, VOTE)
    world.submit(world.answer(other, survey))
    (invitation,) = site.invite(1)
    phone.page.goto(site.link(invitation.code))
    phone.create_wallet("a passphrase that will do")
    phone.waits_until(lambda: any("/enrol" in each.url for each in phone.requests))
    phone.go("surveys")
    phone.is_barred_from(survey, "credential-unpublished")
    assert {kind for kind, _ in records_asked(phone)} == {
        "registrations",
        "publications",
        "listings",
        "openings",
    }
