"""What the issuer holds on a person: as little as it can, and nothing once they are erased."""

import contextlib
import sqlite3

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.issuing import a_year_older, invitations_in, published_lists, redeem, request_for
from tests.support.rosters import EXAMPLE_ROWS, csv_text
from tests.support.world import ROSTER, SCHEMA
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.storage import database

ANN, BOB, CAT = (
    vdp.Person(f"{name}@example.org", ROSTER[0].codes) for name in ("ann", "bob", "cat")
)


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def held_about(home, id_):
    """Each sealed value and code's hash, as it is stored."""
    with contextlib.closing(sqlite3.connect(home / "issuer/issuer.db")) as stored:
        rows = stored.execute(
            "SELECT sealed_codes, code_hash FROM people WHERE id = :id UNION ALL "
            "SELECT sealed_credential, code_hash FROM credentials WHERE person = :id",
            {"id": id_},
        ).fetchall()
    return {
        (cell.encode() if isinstance(cell, str) else cell)[:32]
        for row in rows
        for cell in row
        if cell
    }


def test_kept_columns_reach_the_invitations_and_nothing_else(command, issuer, home, tmp_path):
    header, *people = EXAMPLE_ROWS[:4]
    names = ['Zoë "Z" Ng, Jr', "=1+1", "Late Joiner"]
    rows = [[*row, name, f"{row[0]}@mail.example"] for row, name in zip(people, names, strict=True)]
    roster, keep = tmp_path / "roster.csv", ("--keep", "email", "--keep", "Full name")
    for action, count, expected in (("invite", 2, [names[0], "'=1+1"]), ("sync", 3, names[2:])):
        roster.write_text(csv_text([[*header, "full_name", "E-mail"], *rows[:count]]), "utf-8")
        command.ok("issuer", action, roster, *keep, "--out", tmp_path / action)
        written = invitations_in(tmp_path / action)
        assert list(written[0]) == ["id", "code", "link", "email", "Full name"]
        assert [each["Full name"] for each in written] == expected
        assert all(each["email"] == f"{each['id']}@mail.example" for each in written)
    assert b"P0001" in stored_bytes(home)
    assert not any(text in stored_bytes(home) for text in (b"mail.example", b"Late Joiner"))

    sync = ("issuer", "sync", roster, "--out", tmp_path / "none.csv")
    assert 'Did you mean "E-mail"' in command.refused(*sync, "--keep", "emial")["message"]
    assert command.refused(*sync, "--keep", "ID")["code"] == "name-clash"
    # A file with no codes in it may be replaced.
    assert [command.ok(*sync, *keep)["invited"] for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(("known", "retyped"), [("P02", "p02"), ("007", "7"), ("12", "12.0")])
def test_a_retyped_id_is_no_leaver_and_joiner(issuer, known, retyped):
    redeem(issuer, issuer.invite([vdp.Person(known, ANN.codes)]))
    before, roster = issuer.status(), [vdp.Person(retyped, ANN.codes), BOB]
    for follow in (issuer.invite, issuer.compare, issuer.sync):
        with refused("invalid-roster", f'likely a duplicate.*"{retyped}" for "{known}"'):
            follow(roster)
    assert issuer.status() == before
    issuer.set_schema(vdp.Schema(**dict(SCHEMA) | {"exact_ids": True}))
    assert issuer.sync(roster).left == [known]


def test_the_schemas_file_says_that_ids_are_exact(command, issuer, tmp_path):
    issuer.invite([vdp.Person("p0001", ANN.codes)])
    roster, schema = tmp_path / "roster.csv", tmp_path / "schema.toml"
    roster.write_text(csv_text(EXAMPLE_ROWS[:2]))
    schema.write_text("exact_ids = true\n" + (EXAMPLE / "schema.toml").read_text())
    invite = ("issuer", "invite", roster, "--out", tmp_path / "codes.csv")
    assert "exact_ids = true" in command.refused(*invite)["message"]
    assert command.ok(*invite, "--schema", schema)["invited"] == 1


def test_status_counts_who_has_joined(command, issuer):
    invitations = issuer.invite([ANN, BOB, CAT], reserve=True)
    assert issuer.status().joined == 0
    redeem(issuer, invitations[:2])
    assert command.ok("issuer", "status")["joined"] == 2
    issuer.revoke([ANN.id])
    assert ["Joined", "1"] in map(str.split, command("issuer", "status").out.split("\n"))


def test_export_gives_all_that_is_held(command, issuer):
    redeem(issuer, issuer.invite([ANN, BOB])[:1])
    credential = redeem(issuer, [issuer.reinvite(ANN.id)])[ANN.id]
    held = command.ok("issuer", "export", ANN.id)
    assert (held["id"], held["membership"], len(held["reinvited"])) == (ANN.id, "member", 1)
    assert (held["values"]["age"], held["values"]["party"]) == (36, "Republican")
    serials = [(each["serial"], each["revoked"], each["credential"]) for each in held["serials"]]
    assert serials == [(0, True, None), (1, False, credential.to_json())]
    assert "Republican\n" in command("issuer", "export", ANN.id).out

    issuer.sync([ANN])
    assert (issuer.export(BOB.id).membership, issuer.export(BOB.id).values) == ("left", None)
    assert command.refused("issuer", "export", "nobody")["code"] == "unknown-person"


def test_erasing_leaves_no_byte_of_a_person(command, issuer, home, shared_world):
    """`issuer` stays open throughout, as a server would, so the journal is never tidied away."""
    crowd = [
        vdp.Person(f"{n * 7919 % 1000:03}-of-the-crowd", p.codes) for n, p in enumerate(ROSTER)
    ]
    old = redeem(issuer, issuer.invite([ANN, *crowd], reserve=True)[:1])[ANN.id]
    traces = {ANN.id.encode(), *held_about(home, ANN.id)}
    new = redeem(issuer, issuer.sync([a_year_older(ANN), *crowd]).invitations)[ANN.id]
    held = held_about(home, ANN.id)
    assert all(trace in stored_bytes(home) for trace in held)
    unused = issuer.reinvite(ANN.id, reserve=True)
    traces |= held | held_about(home, ANN.id)
    assert len(traces) >= 8 and ANN.id.encode() in stored_bytes(home)

    assert command.refused("issuer", "erase", ANN.id)["code"] == "not-confirmed"
    assert command.ok("issuer", "erase", ANN.id, "--yes")["revoked"] == 1
    assert [trace for trace in traces if trace in stored_bytes(home)] == []

    # Rows that moved between pages leave copies, which deleting them doesn't reach.
    for person in crowd[::40]:
        issuer.erase(person.id)
        assert person.id.encode() not in stored_bytes(home)

    assert issuer.publish(shared_world.account).crowd == len(crowd) - len(crowd[::40])
    latest = published_lists(shared_world.chain, issuer)[-1]
    assert old.serial not in latest and new.serial not in latest
    with refused("unknown-code"):
        redeem(issuer, [unused])
    with refused("unknown-person"):
        issuer.export(ANN.id)


def test_an_erased_persons_serial_and_secret_are_never_signed_again(issuer):
    ann, bob = issuer.invite([ANN, BOB])
    erased = redeem(issuer, [ann])[ANN.id]
    issuer.erase(ANN.id)
    with refused("duplicate-credential"):
        issuer.issue(
            request_for(issuer, bob.code).model_copy(update={"commitment": erased.commitment})
        )
    assert redeem(issuer, issuer.sync([ANN, BOB]).invitations)[ANN.id].serial == erased.serial + 1


def test_an_erasure_that_a_reader_holds_up_is_finished_by_the_next(
    issuer, home, shared_world, monkeypatch
):
    issuer.invite([ANN, BOB])
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.1)
    with contextlib.closing(vdp.Issuer(home, shared_world.chain)) as impatient:
        with contextlib.closing(sqlite3.connect(home / "issuer/issuer.db")) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM people").fetchall()
            with refused("database-error", "still in its files"):
                impatient.erase(ANN.id)
        with refused("unknown-person"):
            impatient.erase(ANN.id)
        assert ANN.id.encode() not in stored_bytes(home) and BOB.id.encode() in stored_bytes(home)
