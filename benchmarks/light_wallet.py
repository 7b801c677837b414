"""What `vdp wallet answer --relayer` asks for and downloads, on a long and busy chain.

python -m benchmarks.light_wallet [--surveys N] [--responses N] [--blocks N]

The provider allows ten blocks a query, and each call in a batch counts as a request. Bytes are
counted both ways: the node's uncompressed, and the server's as it compresses them.
"""

import argparse
import bisect
import contextlib
import io
import json
import math
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import requests

import vdp_chain as vdp
from benchmarks.long_chain import LongChain, Size
from tools.other_nodes import hardhat
from vdp_chain.chain.rpc.errors import NodeRefusedError
from vdp_chain.chain.rpc.transport import Transport
from vdp_chain.cli.main import run
from vdp_chain.indexer import sync

_PASSPHRASE = "a benchmark's passphrase"  # noqa: S105 - its wallets last minutes
_BLOCKS_A_QUERY = 10
_BLOCKS_TO_FINALITY = 64
#: As on the quicker chains, so that the wallet seldom finds the same head twice.
_SECONDS_A_BLOCK = 2
#: The relayer's own wait on a public chain.
_RELAYER_SECONDS = 10
_ENVELOPE_BYTES = len(
    '{"jsonrpc":"2.0","id":1,"method":"","params":}{"jsonrpc":"2.0","id":1,"result":}'
)
_OWN_ANSWERS = {
    "diet": "Good",
    "insured": True,
    "conditions": ["Asthma"],
    "activity": [],
    "sleep_hours": 7.5,
    "sleep_doctor": False,
    "anxious": "Monthly",
    "smoked": False,
}


class Provider(Transport):
    """A metered provider in front of the node."""

    def __init__(self, world: LongChain, name: str) -> None:
        self.name = name
        self.requests = self.bytes = 0
        self._world = world
        self._mined = time.monotonic()
        #: Up to here, `_busy` has every block with a transaction, so the rest need no query.
        self._known = -1
        self._busy: list[int] = []

    def note_busy_blocks(self, blocks: Sequence[int], up_to: int) -> None:
        """Learn every block up to `up_to` that has logs, so that the node is spared the rest."""
        self._busy, self._known = sorted(blocks), up_to

    def request(self, method: str, params: list[Any]) -> Any:
        """Answer one call, and count it and its bytes."""
        self.requests += 1
        self.bytes += _ENVELOPE_BYTES + len(method) + _size(params)
        result = self._answer(method, params)
        self.bytes += _size(result)
        return result

    def try_batch(self, method: str, calls: Sequence[list[Any]]) -> list[Any]:
        """Answer a batch, and count each of its calls as a request."""
        return [self.request(method, each) for each in calls]

    def _answer(self, method: str, params: list[Any]) -> Any:
        node = self._world.node
        if method == "eth_getLogs":
            first, last = (int(params[0][each], 16) for each in ("fromBlock", "toBlock"))
            if last - first >= _BLOCKS_A_QUERY:
                reason = f"eth_getLogs is limited to a {_BLOCKS_A_QUERY} range"
                raise NodeRefusedError("node-error", reason, reason)
            is_quiet = bisect.bisect_left(self._busy, first) == bisect.bisect(self._busy, last)
            if is_quiet and last <= self._known:
                return []
        if params[:1] == ["latest"] and time.monotonic() - self._mined > _SECONDS_A_BLOCK:
            self._world.mine(1)
            self._mined = time.monotonic()
        if params[:1] == ["finalized"]:
            # Hardhat's own is its head.
            params = [hex(max(node.block().number - _BLOCKS_TO_FINALITY, 0)), False]
        return node.request(method, *params)


class Holder:
    """One home that runs `vdp` in this process, through the metered provider."""

    def __init__(self, folder: Path, name: str, provider: Provider, server: str | None) -> None:
        self.home = folder / name
        self._folder, self._provider, self._server = folder, provider, server

    def run(self, *arguments: str | int | Path) -> Any:
        """Run a command, and give its JSON. Exit if it fails."""
        variables = {
            "VDP_HOME": str(self.home),
            "VDP_PASSPHRASE": _PASSPHRASE,
            "VDP_DEPLOYMENT": str(self._folder / "deployment.json"),
            "VDP_SERVER_URL": self._server or "",
        }
        out = io.StringIO()
        with (
            mock.patch.dict(os.environ, variables),
            mock.patch.object(Transport, "over_http", lambda _: self._provider),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            status = run([*map(str, arguments), "--json", "--yes"])
        if status:
            raise SystemExit(out.getvalue())
        return json.loads(out.getvalue())

    def measure(self, name: str, *arguments: str | int | Path) -> None:
        """Run a command, and print a row with its requests and megabytes."""
        self._provider.requests = self._provider.bytes = 0
        with _replies() as replies:
            result = self.run(*arguments)
        if isinstance(result, dict) and result.get("status") not in (None, "counted"):
            raise SystemExit(f"{name}: the response wasn't counted.")
        served = sum(
            each.raw.tell() + len(each.url) + len(each.request.body or "") for each in replies
        )
        print(
            f"| {name} | {self._provider.requests:,} | {len(replies):,} | "
            f"{self._provider.bytes / 1e6:.2f} | {served / 1e6:.2f} |",
            flush=True,
        )


@contextlib.contextmanager
def _replies() -> Iterator[list[Any]]:
    """Record each reply from the server and the relayer, until the block ends."""
    replies: list[Any] = []
    send = requests.request

    def recording(*arguments: Any, **options: Any) -> Any:
        replies.append(reply := send(*arguments, **options))
        return reply

    with mock.patch.object(requests, "request", recording):
        yield replies


def _size(value: Any) -> int:
    return len(json.dumps(value, separators=(",", ":")))


def measure(url: str, folder: Path, size: Size) -> None:
    """Grow a long chain, and print what each kind of wallet asks for on it."""
    world = LongChain(url, folder)
    world.deployment.save(folder / "deployment.json")
    provider = Provider(world, "a provider")
    wallets = {name: vdp.Wallet(folder / name, _PASSPHRASE) for name in ("early", "lost", "alone")}
    invitations = world.issuer.invite(world.people[: len(wallets)])
    for wallet, invitation in zip(wallets.values(), invitations, strict=True):
        request = wallet.request(world.chain, world.issuer.id, invitation.code)
        wallet.import_credential(world.chain, world.issuer.issue(request))
    world.issuer.publish(world.account)
    wallets["lost"].backup(folder / "backup.json")
    vdp.Wallet(folder / "restored", _PASSPHRASE).restore(folder / "backup.json")
    (folder / "answers.json").write_text(json.dumps(_OWN_ANSWERS))

    chain = vdp.Chain(world.node, world.deployment)
    index = vdp.Index.in_home(folder / "server", chain)
    with world.flooding() as flood:
        world.grow(flood, size)
        # In one step: Hardhat has no state for the empty blocks at which a shorter one would end.
        with mock.patch.multiple(sync, _STEP_EVENTS=math.inf, _STEP_SECONDS=math.inf):
            status = index.catch_up()
    first, second = world.open_survey(), world.open_survey()
    chain.history.scan.complete()
    provider.note_busy_blocks(world.busy_blocks, world.busy_blocks[-1])
    print(
        f"{status.surveys:,} surveys, {status.responses:,} responses and "
        f"{status.block:,} blocks\n| | Node requests | Server requests | Node MB | Server MB |"
    )

    policy = vdp.RelayPolicy(wait=_RELAYER_SECONDS)
    relayer = vdp.Relayer.in_home(folder / "server", chain, world.account, policy)
    with vdp.serving(vdp.Services(chain, index, relayer=relayer)) as server:
        early, restored = (
            Holder(folder, each, provider, server.url) for each in ("early", "restored")
        )
        alone = Holder(folder, "alone", provider, None)
        answer = ["wallet", "answer", "--relayer", server.url, "--min-crowd", "1"]
        answer += ["--answers", str(folder / "answers.json"), "--accept", "other-copy"]
        early.measure("Enrolled before it all, first answer", *answer, first)
        early.measure("Its next answer", *answer, second)
        restored.measure("Restored, first answer", *answer, first)
        Holder(folder, "lister", provider, server.url).measure("`survey list`", "survey", "list")
        Holder(folder, "auditor", provider, server.url).measure("`audit`", "audit", first)
        alone.measure("No server, first answer", *answer, first)
        alone.measure("No server, next answer", *answer, second)


def main() -> None:
    """Measure on a new Hardhat node, at the size that the options give."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=1_000)
    parser.add_argument("--responses", type=int, default=100_000)
    parser.add_argument("--blocks", type=int, default=1_000_000)
    given = parser.parse_args()
    with hardhat() as node, tempfile.TemporaryDirectory() as folder:
        size = Size(given.surveys, given.responses, given.blocks)
        measure(node.url, Path(folder), size)


if __name__ == "__main__":
    main()
