"""The path from a card to an erased key, by commands and with real proofs."""

import logging
import shutil

import pytest

import vdp_chain as vdp
from tests.support.card_site import card_site
from tests.support.checks import refused
from tests.support.trustees import SURVEY, files_in, stored_in
from vdp_chain.chain.sealed_surveys import ended_survey
from vdp_chain.protocol.encoding.v3.encoding import ENCODING_3
from vdp_chain.protocol.sealing.share import check_tables, combine

pytestmark = pytest.mark.slow


def test_the_guide_to_its_end_gives_a_share_that_opens_the_responses(stage):
    guide = stage.guide
    stage.end()
    assert "5 responses in 2 rows" in guide.follow("Share")
    ours = vdp.Share.load(guide.folder / "share.json")
    ended = ended_survey(stage.chain, SURVEY)
    shares = [ours, stage.trustee(1).share(stage.chain, SURVEY)]
    everyone, party = check_tables(ended, combine(ended, shares))
    assert (party.heading.name, party.heading.size) == ("Republican", 5)
    assert party.histograms == everyone.histograms
    assert everyone.histograms.keys() == ENCODING_3.unpack(ended.survey.opening.inputs).slots.keys()

    guide.follow("Back up and restore")
    assert vdp.Share.load(guide.folder / "share-again.json") == ours
    assert "can't reach" in guide.follow("Erase")
    assert not guide.unread


def test_a_person_is_shown_the_proposal_and_must_confirm(stage, tmp_path):
    trustee, out = stage.trustee(), tmp_path / "acceptance.json"
    outcome = stage.command(trustee.home)("trustee", "accept", stage.proposal, "--out", out)
    assert (outcome.status, out.exists(), len(trustee.list_keys())) == (1, False, 1)
    for shown in (
        stage.account.address,
        "American National Election Studies, 1996, with 100 credentials",
        f"Office, {stage.cards[1].address}, with no site",
        "Have you been harassed this year?",
        "party  Democrat, Independent, Republican, not stated",
        "fewer than 5 responses",
        "every response's party (one of 4 values)",
        "pass --yes",
    ):
        assert shown in outcome.err


def test_list_follows_a_key_to_its_erasure_and_no_secret_is_left_or_logged(stage, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    trustee, printed = stage.trustee(), []

    def run(*arguments):
        outcome = stage.command(trustee.home)("trustee", *arguments, "--json", "--yes")
        printed.extend([outcome.out, outcome.err, *(x.read_bytes() for x in files_in(home.parent))])
        return outcome

    def listed():
        (only,) = run("list").json["surveys"]
        return only["survey"], only["status"]

    home, out = trustee.home, tmp_path / "share.json"
    assert listed() == (SURVEY, "accepted")
    assert run("share", SURVEY, "--out", out).json["error"]["code"] == "survey-open"
    assert run("erase", SURVEY).json["error"]["code"] == "not-shared"
    stage.end()
    assert "Checking   [##########] 5/5" in run("share", SURVEY, "--out", out).err
    assert (listed(), out.stat().st_mode & 0o777) == ((SURVEY, "shared"), 0o600)
    assert run("erase", SURVEY).json["folders"] == [str(trustee.backup_folder), str(home)]
    assert listed() == (SURVEY, "erased")
    assert run("share", SURVEY, "--out", out).json["error"]["code"] == "key-erased"

    for folder in (home, trustee.backup_folder):
        assert [path.name for path in files_in(folder / "trustee")] == ["keys.json", "lock"]
        assert stored_in(folder).keys[0].seed is None
    texts = (*printed, caplog.text, repr(stored_in(home)))
    everything = b"".join(x if isinstance(x, bytes) else x.encode() for x in texts)
    a_sum = str(vdp.Share.load(out).rows[0].parts[0].counters[0]).encode()
    assert [secret for secret in (*stage.secrets(), a_sum) if secret in everything] == []


def test_a_key_that_no_survey_used_is_erased_by_its_id(stage, tmp_path):
    trustee = stage.trustee()
    trustee.accept(stage.chain, vdp.Proposal.load(stage.proposal))
    command, unused = stage.command(trustee.home), trustee.list_keys(stage.chain)[1]
    assert unused.survey is None
    erase = ("trustee", "erase", "--key", unused.key, "--unshared")
    assert command.refused(*erase)["code"] == "not-confirmed"
    assert command.ok(*erase, "--yes", VDP_DEPLOYMENT=tmp_path / "none")["status"] == "erased"
    assert [key.status for key in trustee.list_keys()] == ["accepted", "erased"]
    assert command("trustee", "erase").status == 2
    assert command.refused("trustee", "erase", "--key", "nope")["code"] == "unknown-key"


def test_a_proposal_takes_its_cards_from_the_sites_that_the_file_names(stage, tmp_path):
    command, out = stage.command(tmp_path), tmp_path / "proposal.json"
    file = shutil.copy(stage.file, tmp_path)
    propose = ("survey", "propose", file, "--issuer", 1, "--out", out)
    assert command(*propose).status == 2
    twice = ("--trustee", stage.file.parent / "union.json") * 2
    assert command.refused(*propose, *twice)["code"] == "invalid-proposal"

    with card_site() as first, card_site() as second:
        sites = (first, second)
        for site, card in zip(sites, stage.cards, strict=True):
            site.content = card.model_copy(update={"url": site.url}).to_bytes()
        listed = f'[sealed]\ntrustees = ["{first.url}", "{second.url}/"]'
        (tmp_path / "sealed.toml").write_text(stage.file.read_text().replace("[sealed]", listed))
        assert command.ok(*propose)["warnings"] == []
        named = vdp.Proposal.load(out).trustees()
        assert [(x.address, x.url) for x in named] == [
            (card.address, site.url) for site, card in zip(sites, stage.cards, strict=True)
        ]
        first.content = stage.cards[0].to_bytes()
        with refused("invalid-card", "another site"):
            vdp.fetch_card(first.url)


def test_a_sealed_survey_opens_only_with_both_acceptances_and_only_once(stage, tmp_path):
    command, create = stage.command(tmp_path), ("survey", "create", stage.file, "--issuer", 1, "-y")
    ours, theirs = stage.acceptance, stage.acceptance.with_name("office-accepts.json")
    for files in ([], [ours], [ours, ours]):
        flags = [word for file in files for word in ("--acceptance", file)]
        assert command.refused(*create, *flags)["code"] == "invalid-acceptance"
    again = command.refused(*create, "--acceptance", ours, "--acceptance", theirs)
    assert "accept" in again["message"]
    assert stage.chain.surveys.count() == 1


@pytest.mark.parametrize(
    ("flags", "passphrase", "code"),
    [
        (("--name", " "), "long enough to pass", "invalid-card"),
        (("--name", "A", "--url", "example.org"), "long enough to pass", "invalid-card"),
        (("--name", "A"), "short", "short-passphrase"),
        (("--name", "A", "--backup", "home"), "long enough to pass", "invalid-backup"),
    ],
)
def test_init_refuses_and_writes_nothing(command, tmp_path, monkeypatch, flags, passphrase, code):
    monkeypatch.chdir(tmp_path)
    error = command.refused("trustee", "init", *flags, "--out", "card", VDP_PASSPHRASE=passphrase)
    assert (error["code"], files_in(tmp_path)) == (code, [])


def test_a_home_keeps_its_one_trustee(command, tmp_path):
    assert command.refused("trustee", "list")["code"] == "no-trustee"
    init, card = ("trustee", "init", "--name", "A", "--out"), tmp_path / "card.json"
    command.ok(*init, card)
    made = card.read_bytes()
    assert command.refused(*init, card)["code"] == "trustee-exists"
    assert command.refused("trustee", "list", VDP_PASSPHRASE="x")["code"] == "wrong-passphrase"
    other = ("--home", tmp_path / "other", "--backup", tmp_path / "home" / "backup")
    assert command.refused(*init[:3], "B", "--out", card, *other)["code"] == "trustee-exists"
    assert card.read_bytes() == made
    command.ok("trustee", "card", "--out", tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == made
