"""`vdp issuer sync` for a large panel, all enrolled, when most of their values have changed.

It is timed for members who need a new code, and for members whose wallets refresh. Their credentials
are written straight to the database, since a sync reads none and signing them takes minutes.
"""

import argparse
import contextlib
import csv
import shutil
import sqlite3
import statistics
import tempfile
from pathlib import Path

import vdp_chain as vdp
from benchmarks.timed_command import Party
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.issuer.registration import IssuerHome

_CHANGED_IN_TEN = 6
_SEALED_CREDENTIAL_BYTES = 950
_ENROL = f"""
INSERT INTO credentials (serial, revoked, person, code_hash, expiry_day, sealed_credential)
SELECT rowid - 1, 0, id, code_hash, 100000, randomblob({_SEALED_CREDENTIAL_BYTES}) FROM people
"""  # noqa: S608 - a constant
_TAG = "UPDATE credentials SET commitment_tag = randomblob(32)"
_BY_LINK = "UPDATE people SET wallet_tag = randomblob(32)"


def main() -> None:
    """Time the sync on a fresh copy of each kind of panel, and print the median CPU times."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, vdp.devnet() as devnet:
        folder = Path(scratch)
        issuer = Party(folder, "issuer", devnet.url)
        _write_roster(folder / "before.csv", given.people, 0)
        _write_roster(folder / "after.csv", given.people, _CHANGED_IN_TEN)
        issuer("deploy")
        issuer("issuer", "init", str(EXAMPLE / "schema.toml"))
        issuer("issuer", "invite", "before.csv", "--out", "codes.csv")
        _execute(folder / "issuer", _ENROL, _TAG)
        (folder / "issuer").rename(folder / "invited")
        shutil.copytree(folder / "invited", folder / "refreshed")
        _execute(folder / "refreshed", _BY_LINK)

        seconds: dict[str, list[float]] = {"invited": [], "refreshed": []}
        for number in range(given.rounds):
            for way, times in seconds.items():
                shutil.copytree(folder / way, folder / "issuer")
                _take_for_the_original(folder / "issuer")
                timing = issuer("issuer", "sync", "after.csv", "--out", f"{way}-{number}.csv")
                print(f"{timing.json[way]:,} {way}: {timing}", flush=True)
                times.append(timing.cpu_seconds)
                shutil.rmtree(folder / "issuer")
        by_code, by_refresh = map(statistics.median, seconds.values())
        print(f"Median CPU time: {by_code:.1f} s with codes, {by_refresh:.1f} s with refreshes.")


def _take_for_the_original(home: Path) -> None:
    """Make a copied home pass for the original. `recover` would change what is measured."""
    with contextlib.closing(IssuerHome(home).open()) as database, database.recovering():
        pass


def _write_roster(path: Path, people: int, changed_in_ten: int) -> None:
    header, *rows = csv.reader((EXAMPLE / "roster.csv").read_text().splitlines())
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for number in range(people):
            _, age, *rest = rows[number % len(rows)]
            writer.writerow([f"P{number}", int(age) + (number % 10 < changed_in_ten), *rest])


def _execute(home: Path, *statements: str) -> None:
    with contextlib.closing(sqlite3.connect(home / "issuer/issuer.db")) as database, database:
        for statement in statements:
            database.execute(statement)


if __name__ == "__main__":
    main()
