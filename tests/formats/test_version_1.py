"""Files that version 1 wrote. Every later version must open them, and find the same in them.

The samples are never made again. If a test here fails, users' files would too: see docs/files.md.
"""

import contextlib
import csv
import dataclasses
import math
import sqlite3
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

import vdp_chain as vdp
from tests.formats.samples import PASSPHRASE, SAMPLES, written
from tests.formats.wallets import as_written_today
from tests.support.checks import refused
from tests.support.flood import contents
from tests.support.rosters import values_in
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.proving.keyring import KnownKey
from vdp_chain.storage.vault import GeneratedPassphrase
from vdp_chain.wallet.records.store import WalletStore


def codes():
    with (SAMPLES / "invitations.csv").open(newline="") as file:
        return {row["id"]: row["code"] for row in csv.DictReader(file)}


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (vdp.CredentialRequest, "request.json"),
        (vdp.Credential, "credential.json"),
        (vdp.Response, "response.json"),
        (vdp.Deployment, "deployment.json"),
    ],
)
def test_a_document_loses_nothing(kind, name):
    added = {"version": 2, "protocol": 1} if kind is vdp.Deployment else {}
    assert kind.load(SAMPLES / name).to_json() == written(name) | added


def test_the_credential_and_the_response_still_hold(chain):
    key = chain.registry.registration(1).key
    assert vdp.Credential.load(SAMPLES / "credential.json").is_signed_by(key)
    response = vdp.Response.load(SAMPLES / "response.json")
    assert vdp.submit(chain, vdp.development_account(chain.node), [response]).accepted == 1


def test_the_schema_and_the_roster(chain):
    schema = vdp.Schema.from_toml(SAMPLES / "schema.toml")
    # An issuer can't work with a schema that no longer gives the registered bytes.
    assert schema.published() == chain.registry.registration(1).published_schema
    assert values_in(SAMPLES / "roster.csv", schema) == {
        "007": ["1985-04-03", 37.5, "Köln", True],
        "008": ["1992-02-29", 20, None, False],
        "009": ["1960-12-31", 40, "Lyon", False],
        "010": ["2001-01-01", 8.5, "Porto", True],
    }


def test_the_survey_file_and_its_wording_on_chain(chain):
    file, live = vdp.SurveyFile.from_toml(SAMPLES / "survey.toml"), chain.survey(1)
    wording, terms = file.wording(date(2026, 1, 1)), live.survey.opening.terms
    assert wording == live.survey.wording
    assert [question.spec for question in live.survey.questions] == wording.questions
    compiled = compile_survey(wording, live.survey.schema)
    # A same-answer question whose word changed would be answered with fresh noise.
    assert tuple(word.pack() for word in compiled.words) == terms.questions
    assert compiled.eligibility == live.survey.scope.eligibility
    assert (file.amounts(live.currency), file.max_responses, file.closes) == (
        (10**15, 2 * 10**14),
        10,
        datetime(2900, 1, 1, 12, tzinfo=UTC),
    )


def test_the_wallet(chain, home):
    assert WalletStore(home, PASSPHRASE).read().to_json() == as_written_today(
        written("wallet-decrypted.json")
    )

    wallet = vdp.Wallet(home, PASSPHRASE)
    status = wallet.status(chain)
    values = {"born": date(1985, 4, 3), "hours": Decimal("37.5"), "site": "Köln", "remote": True}
    assert [(each.standing, each.values) for each in status.credentials] == [
        ("valid", values),
        ("requested", None),
    ]
    assert [each.state for each in status.answers] == ["counted", "counted", "waiting"]
    assert [spent for _, spent in status.budget.spent] == [Decimal("10.345134783")]
    # The keys of rewards aren't stored, so they must be derived as they were.
    rewards = wallet.rewards(chain, balances=True)
    assert [(each.has_key, each.balance) for each in rewards] == [(True, 10**15)] * 2
    assert wallet.request(chain, 1, codes()["007"]).to_json() == written("request.json")


def test_the_backup_and_the_answer_that_came_after_it(chain, tmp_path):
    own, whole = GeneratedPassphrase(), written("wallet-decrypted.json")
    wallet = vdp.Wallet(tmp_path, own)
    wallet.restore(SAMPLES / "backup.json", PASSPHRASE)
    assert wallet.recover(chain) == [2]
    earlier = whole | {"holdings": whole["holdings"][:1], "ledger": whole["ledger"][:2]}
    assert WalletStore(tmp_path, own).read().to_json() == as_written_today(earlier)


def test_the_exported_key():
    paid = written("wallet-decrypted.json")["ledger"][0]["response"]["recipient"]
    assert vdp.account_from_keystore(SAMPLES / "keystore.json", PASSPHRASE).address == paid


def test_the_issuer(chain, home):
    with contextlib.closing(vdp.Issuer(home, chain, PASSPHRASE)) as issuer:
        assert issuer.schema == vdp.Schema.from_toml(SAMPLES / "schema.toml")
        assert dataclasses.asdict(issuer.status()) == {
            "issuer": 1,
            "publisher": vdp.development_account(chain.node).address,
            "people": 3,
            "waiting": 2,
            "issued": 3,
            "revoked": 1,
            "publications": 1,
            "crowd": 2,
            "unpublished_credentials": 0,
            "unpublished_revocations": 0,
            "reserved": 0,
            "joined": 2,
            "refreshing": 0,
        }
        changes = issuer.compare(vdp.read_roster(SAMPLES / "roster.csv", issuer.schema))
        assert (changes.unchanged, changes.barred) == (["007", "008", "010"], ["009"])

        request = vdp.CredentialRequest.load(SAMPLES / "request.json")
        assert issuer.issue(request).to_json() == written("credential.json")
        fresh = issuer.issue(request.model_copy(update={"code": codes()["010"], "commitment": 1}))
        assert (fresh.serial, fresh.attributes[:4]) == (3, (20010101, 85, 2, 1))
        assert fresh.is_signed_by(chain.registry.registration(1).key)

        # One of the three reinvitations that a person may have is on record.
        issuer.reinvite("008")
        issuer.reinvite("008")
        with refused("reinvite-limit"):
            issuer.reinvite("008")


def test_the_issuer_reserves_for_those_whom_the_release_invited(chain, home):
    with contextlib.closing(vdp.Issuer(home, chain, PASSPHRASE)) as issuer:
        changes = issuer.sync(vdp.read_roster(SAMPLES / "roster.csv", issuer.schema), reserve=True)
        assert (changes.reserved, changes.invitations) == (["010"], [])
        assert issuer.publish(vdp.development_account(chain.node)).crowd == 3

        # The commitment that the release signed for someone else.
        request = vdp.CredentialRequest.load(SAMPLES / "request.json")
        request = request.model_copy(update={"code": codes()["010"]})
        with refused("duplicate-credential"):
            issuer.issue(request)
        assert issuer.issue(request.model_copy(update={"commitment": 1})).serial == 3
        assert issuer.status().unpublished_credentials == 0


def test_the_index(chain, home, tmp_path):
    with contextlib.closing(vdp.Index.in_home(home, chain)) as index:
        assert index.catch_up() == index.status()
        assert (index.reorgs, index.status().responses) == (0, 3)
    with contextlib.closing(vdp.Index.in_home(tmp_path, chain)) as anew:
        anew.catch_up()
    assert contents(f"sqlite:///{home}/index.db") == contents(f"sqlite:///{tmp_path}/index.db")


def test_the_relayer_finishes_its_queue(chain, home):
    account, queued = vdp.development_account(chain.node), written("response.json")
    with contextlib.closing(sqlite3.connect(home / "relayer.db")) as stored:
        signed = {row[0] for row in stored.execute("SELECT hash FROM relay_attempts")}
    policy = vdp.RelayPolicy(wait=0, stuck_after=math.inf)
    with contextlib.closing(vdp.Relayer.in_home(home, chain, account, policy)) as relayer:
        assert relayer.totals() == {"queued": 1, "sent": 1, "confirmed": 2, "failed": 0}
        for _ in range(3):
            relayer.step()
        assert relayer.totals() == {"queued": 0, "sent": 0, "confirmed": 4, "failed": 0}
        accepted = [*chain.surveys.accepted(1), *chain.surveys.accepted(3)]
        tickets = [relayer.ticket(int.from_bytes(event.nullifier)) for event, _ in accepted]
    assert [ticket.transaction for ticket in tickets] == [log.transaction for _, log in accepted]
    # It sends the transaction that it had signed, and then the response that was waiting.
    assert [ticket.transaction in signed for ticket in tickets] == [True, True, True, False]
    assert str(tickets[3].nullifier) == queued["publicSignals"][0]


def test_the_keyring(home):
    assert vdp.Keyring(home).known() == [
        KnownKey(written("deployment.json")["key_hash"], "verified", is_stored=False),
        KnownKey("ab" * 32, "pinned", is_stored=False),
    ]


def test_published_results(chain):
    audit = vdp.audit_survey(chain, 1, against=SAMPLES / "results.json")
    (check,) = (check for check in audit.checks if check.name == "results")
    assert (check.claim, check.problems) == (
        "The file agrees with the 2 responses up to block 14.",
        (),
    )
    assert not [limit for limit in audit.not_established if "keys that aren't results" in limit]
