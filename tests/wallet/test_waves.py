"""Three yearly waves on 300 people of the health roster, through the commands.

Five people have wallets and answer with real proofs. The others enrol as a wallet would, and no more.
"""

import contextlib
import csv
from collections import Counter

import pytest

import vdp_chain as vdp
from tests.support.health import HEALTH
from tests.support.issuing import Member, enrolling, invitations_in
from tests.support.rosters import csv_text
from tests.support.world import PASSPHRASE

pytestmark = pytest.mark.slow

YEAR = 365 * 86_400
SURVEY = """
title = "Health panel"
reward = "0.001 ether"
max_responses = 10
closes = "14d"
epsilon = 2
questions = [
  {text = "Age", attribute = "age", min = 20, max = 69},
  {text = "Marital status", attribute = "marital_status"},
  {id = "insured", text = "Are you insured?", type = "yes-no"},
]
"""


class Panel:
    def __init__(self, world, command, folder, issuer, url):
        self.world, self.command, self.folder, self.issuer, self.url = (
            world,
            command,
            folder,
            issuer,
            url,
        )
        with (HEALTH / "roster.csv").open() as file:
            self.header, *rows = csv.reader(file)
        self.rows = {row[0]: row for row in rows[:300]}
        self.invited, self.links = Counter(), {}

    def sync(self, wave):
        roster, out = self.folder / f"roster-{wave}.csv", self.folder / f"invitations-{wave}.csv"
        roster.write_text(csv_text([self.header, *self.rows.values()]))
        done = self.command.ok(
            "issuer", "sync", roster, "--reserve", "--out", out, "--url", self.url
        )
        self.note(out)
        return done

    def note(self, out):
        for row in invitations_in(out):
            self.invited[row["id"]] += 1
            self.links[row["id"]] = row

    def a_year_passes(self):
        self.world.pass_time(YEAR)
        for row in self.rows.values():
            row[2] = str(int(row[2]) + 1)

    def open_survey(self):
        assert self.command.ok("issuer", "publish")["crowd"] == len(self.rows)
        created = ("survey", "create", self.folder / "survey.toml", "--yes")
        return self.command.ok(*created, "--issuer", self.issuer.entries[-1])["survey"]

    def wallet(self, home, *arguments):
        return self.command.ok("wallet", *arguments, "--home", self.folder / home, "--yes")

    def enrol(self, person, home=None):
        self.wallet(home or person, "enrol", self.links.pop(person)["link"])

    def enrol_the_rest(self):
        for person in list(self.links):
            Member(self.issuer, vdp.Invitation(person, self.links.pop(person)["code"]))

    def answer(self, survey, *homes):
        for home in homes:
            given = ("--answers", self.folder / "answers.json", "--direct")
            assert self.wallet(home, "answer", survey, *given)["status"] == "counted"


@pytest.fixture
def panel(world, command, tmp_path):
    (tmp_path / "survey.toml").write_text(SURVEY)
    (tmp_path / "answers.json").write_text('{"insured": true}')
    command.ok("issuer", "init", HEALTH / "schema.toml")
    issuer = vdp.Issuer(tmp_path / "home", world.chain, PASSPHRASE)
    with contextlib.closing(issuer), enrolling(world.chain, issuer, tmp_path) as url:
        yield Panel(world, command, tmp_path, issuer, url)


def test_nobody_who_stays_is_invited_twice(panel, command, tmp_path, monkeypatch):
    monkeypatch.setattr("vdp_chain.issuer.days._CLOCK_SECONDS", 0)
    steady, careless, dormant, leaver, joiner = (f"H000{number}" for number in range(1, 6))
    joiners = {id_: panel.rows.pop(id_) for id_ in [joiner, *list(panel.rows)[-99:]]}
    assert panel.sync(1)["invited"] == 200
    first = panel.open_survey()
    for person in (steady, careless, dormant, leaver):
        panel.enrol(person)
    panel.enrol_the_rest()
    panel.answer(first, steady, leaver)

    panel.a_year_passes()
    for person in [leaver, *list(panel.rows)[-49:]]:
        del panel.rows[person]
    panel.rows |= joiners
    done = panel.sync(2)
    assert [done[each] for each in ("left", "refreshed", "invited")] == [50, 150, 100]
    command.ok("issuer", "reinvite", careless, "--out", tmp_path / "lost.csv", "--url", panel.url)
    panel.note(tmp_path / "lost.csv")
    second = panel.open_survey()
    panel.enrol(joiner)
    panel.enrol(careless, "new phone")
    panel.enrol_the_rest()
    panel.answer(second, steady, "new phone")
    for home in (careless, leaver):
        answer = ("wallet", "answer", second, "--direct", "--yes", "--home", tmp_path / home)
        assert command.refused(*answer)["code"] == "credential-revoked"

    panel.a_year_passes()
    longer = (HEALTH / "schema.toml").read_text().replace('"Widowed"', '"Widowed", "Civil union"')
    (tmp_path / "longer.toml").write_text(longer)
    extended = command.ok("issuer", "extend", tmp_path / "longer.toml")
    panel.rows[steady][4] = "Civil union"
    assert panel.sync(3)["invited"] == 0
    third = panel.open_survey()
    panel.answer(third, steady, dormant, joiner)

    assert [person for person, times in panel.invited.items() if times > 1] == [careless]
    assert len(panel.invited) == 300
    status = panel.wallet(steady, "status")
    (held,), (budget,) = status["credentials"], status["issuers"]
    assert (held["attributes"]["age"], held["attributes"]["marital_status"]) == (40, "Civil union")
    assert (budget["issuer"], budget["spent"]) == (extended["issuer"], pytest.approx(12, abs=0.01))
    assert len(panel.wallet(steady, "rewards")["rewards"]) == 3

    for later, earlier in ((second, first), (third, second), (third, first)):
        found = command.ok("results", later, "--compare", earlier)["compare"]
        assert {each["id"] for each in found["questions"]} == {"age", "marital_status", "insured"}
