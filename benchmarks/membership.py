"""Inviting large rosters, issuing credentials, and publishing a list of a million."""

import argparse
import contextlib
import csv
import itertools
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import vdp_chain as vdp
from benchmarks.timed_command import Party
from vdp_chain.chain.sending.payer import Payer
from vdp_chain.crypto import status_list
from vdp_chain.crypto.field import random_element
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.issuer.publishing import publish
from vdp_chain.protocol.relaying.prices import GAS_CAP

_REQUESTS = 2_000
_CREDENTIALS = 1_000_000
_SCHEMA = (
    (EXAMPLE / "schema.toml").read_text()
    + '[attributes.born]\ntype = "date"\n'
    + '[attributes.income]\ntype = "number"\nmin = 0\nmax = 1000000\n'
)


def main() -> None:
    """Time each of the issuer's commands, on a roster and on one that is ten times as long."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000, help="and then ten times that")
    people = parser.parse_args().people
    with tempfile.TemporaryDirectory() as scratch, vdp.devnet() as devnet:
        folder = Path(scratch)
        small, large = (Party(folder, name, devnet.url) for name in ("small", "large"))
        small("deploy")
        (folder / "schema.toml").write_text(_SCHEMA)
        _invite(small, people)
        _invite(large, 10 * people)
        unchanged = small("issuer", "sync", "small.csv", "--out", "none.csv")
        print(f"Sync {people:,} unchanged people: {unchanged}")
        chain = vdp.Chain(vdp.Node(devnet.url), vdp.Deployment.load(folder / "deployment.json"))
        _issue(small, chain)
        _publish(chain, issuer=2)


def _invite(issuer: Party, people: int) -> None:
    """Time inviting the example's people over and over, with shuffled ids, birthdays and incomes."""
    draw = random.Random(people)  # noqa: S311 - test data
    header, *rows = (EXAMPLE / "roster.csv").read_text().splitlines()
    with (issuer.folder / f"{issuer.name}.csv").open("w") as file:
        file.write(f"{header},born,income\n")
        for number, row in zip(draw.sample(range(10**8), people), itertools.cycle(rows)):
            born = f"{draw.randint(1, 28):02}/{draw.randint(1, 12):02}/{draw.randint(1930, 2005)}"
            file.write(f"P{number},{row.partition(',')[2]},{born},{draw.randrange(200_000)}\n")
    issuer("issuer", "init", "schema.toml")
    out = ("--out", f"{issuer.name}-codes.csv", "--url", "https://vdp.example.org")
    timing = issuer("issuer", "invite", f"{issuer.name}.csv", *out)
    print(f"Invite {timing.json['invited']:,} people: {timing}", flush=True)


def _issue(party: Party, chain: vdp.Chain) -> None:
    with (
        contextlib.closing(
            vdp.Issuer(party.folder / party.name, chain, party.passphrase)
        ) as issuer,
        (party.folder / f"{party.name}-codes.csv").open() as file,
    ):
        requests = [
            vdp.CredentialRequest(issuer=issuer.ref, code=row["code"], commitment=random_element())
            for row in itertools.islice(csv.DictReader(file), 2 * _REQUESTS)
        ]
        with _timed(f"Issue {_REQUESTS:,}, a transaction each", _REQUESTS):
            for request in requests[:_REQUESTS]:
                issuer.issue(request)
    names = [f"{number}.json" for number in range(_REQUESTS)]
    for name, request in zip(names, requests[_REQUESTS:], strict=True):
        request.save(party.folder / name)
    timing = party("issuer", "issue", *names, "--out", "signed")
    print(
        f"vdp issuer issue, {_REQUESTS:,} files: {timing}; {_REQUESTS / timing.seconds:.0f} a second"
    )


def _publish(chain: vdp.Chain, issuer: int) -> None:
    """Time publishing a list, and reading it back. No credential is signed for it."""
    revoked = random.Random(0).sample(range(_CREDENTIALS), _CREDENTIALS // 100)  # noqa: S311
    account, wanted = vdp.development_account(chain.node), StatusList(_CREDENTIALS, revoked)
    with (
        _timed(f"Publish {_CREDENTIALS:,} credentials, 1% revoked"),
        Payer(account).job(chain.node, "publish") as job,
    ):
        done = publish(chain, job, chain.registry.state(issuer), StatusList(0), wanted)
    print(
        f"  {done.gas_used:,} gas in {len(done.transactions)} transaction; the cap is {GAS_CAP:,}"
    )

    # A wallet is another process, and has none of these hashes.
    status_list._parent.cache_clear()
    with _timed("A wallet reads the events and builds its path"):
        rebuilt = chain.registry.status_list(issuer, len(done.transactions))
        rebuilt.path(_CREDENTIALS - 1)
    if rebuilt.root != chain.registry.state(issuer).status_root:
        raise SystemExit("The events don't give the published root.")


@contextlib.contextmanager
def _timed(what: str, count: int | None = None) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds = time.perf_counter() - started
    rate = f"; {count / seconds:.0f} a second" if count else ""
    print(f"{what}: {seconds:.2f} s{rate}", flush=True)


if __name__ == "__main__":
    main()
