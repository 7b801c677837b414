"""How much memory `vdp serve` takes while many people open a large survey for the first time.

python -m benchmarks.first_visits [--visitors N] [--responses N]

A visit fetches the results page, the browser wallet's files and the proving key. Then it reads the
survey's logs through /wallet/rpc, as a wallet does when the server's records fail their check. It
runs only on Linux.
"""

import argparse
import contextlib
import json
import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import requests

import vdp_chain as vdp
from benchmarks.indexer import roomy_survey
from tools.local_chain import server_process
from vdp_chain.chain.rpc.logs import number_topic
from vdp_chain.web.wallet.site import built_files

_SURVEY = 1
# The wallet's own.
_FIRST_SPAN = 10_000
_TIMEOUT_SECONDS = 30
_BUSY_WAITS = (0.5, 1, 2, 4)
# The contract that makes responses in bulk isn't the packaged one, so its code can't be checked.
_VDP = (
    "import vdp_chain, vdp_chain.cli.main as cli; "
    "vdp_chain.Chain.check_code = lambda _: None; cli.main()"
)


class Visitor:
    """A client that makes a new wallet's requests, and counts the bytes that it is sent."""

    def __init__(self, url: str, chain: vdp.Chain, number: int) -> None:
        self._url, self._chain = url, chain
        self._session = requests.Session()
        self._session.trust_env = False
        # As from a proxy on the same machine, so that each has a rate limit of their own.
        self._session.headers["X-Forwarded-For"] = f"2001:db8:{number:x}::1"
        self.file_bytes = self.log_bytes = self.responses = 0

    def visit(self, head: int) -> None:
        """Fetch the pages and the files, and then every log up to block `head`."""
        with self._session:
            self._get(f"surveys/{_SURVEY}")
            page = self._get("wallet").decode()
            settings = json.loads(re.findall(r'id="settings">(.*?)</script>', page)[0])
            pinned = (each["url"] for each in settings["deployments"][0]["proving"].values())
            for name in (*built_files(), *pinned):
                self._get(f"wallet/{name}")

            registry, surveys = self._chain.registry.contract, self._chain.surveys.contract
            self._logs(registry, "IssuerRegistered", head)
            self._logs(registry, "StatusPublished", head)
            self._logs(surveys, "SurveyOpened", head)
            self.responses = self._logs(surveys, "ResponseAccepted", head)

    def _get(self, path: str) -> bytes:
        reply = self._session.get(f"{self._url}/{path}", timeout=_TIMEOUT_SECONDS)
        reply.raise_for_status()
        self.file_bytes += reply.raw.tell()
        return reply.content

    def _logs(self, contract: Any, event: str, head: int) -> int:
        """Count an event's logs. A range that is refused is halved."""
        wanted = {
            "address": contract.address,
            "topics": [contract.abi.topic(event), number_topic(1)],
        }
        first, span, count = self._chain.deployment.first_block, _FIRST_SPAN, 0
        while first <= head:
            last = min(head, first + span - 1)
            reply = self._ask(wanted | {"fromBlock": hex(first), "toBlock": hex(last)})
            if b'"result"' in reply[:64]:
                first, count = last + 1, count + reply.count(b'"logIndex"')
            elif last > first:
                span = (last - first + 1) // 2
            else:
                raise SystemExit(f"One block's logs were refused: {reply!r}")
        return count

    def _ask(self, query: dict[str, Any]) -> bytes:
        body = {"jsonrpc": "2.0", "id": 1, "method": "eth_getLogs", "params": [query]}
        for wait in (0, *_BUSY_WAITS):
            time.sleep(wait)
            reply = self._session.post(
                f"{self._url}/wallet/rpc", json=body, timeout=_TIMEOUT_SECONDS
            )
            if reply.ok or "Too many requests" not in reply.text:
                break
        reply.raise_for_status()
        self.log_bytes += reply.raw.tell()
        return reply.content


@contextlib.contextmanager
def _new_server(node_url: str, deployment: Path, responses: int) -> Iterator[tuple[str, int]]:
    """Start a server, and give its URL and process id once it has indexed every response."""
    with (
        tempfile.TemporaryDirectory() as home,
        server_process(node_url, deployment, Path(home), program=("-c", _VDP)) as (url, process),
    ):
        survey = f"{url}/api/v1/surveys/{_SURVEY}"
        while requests.get(survey, timeout=60).json().get("responses") != responses:
            time.sleep(0.5)
        yield url, process


def _peak_megabytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024 / 1e6


def _measure(url: str, process: int, chain: vdp.Chain, heads: list[int], responses: int) -> str:
    before, started = _peak_megabytes(process), time.perf_counter()
    visitors = [Visitor(url, chain, number) for number in range(len(heads))]
    with ThreadPoolExecutor(len(heads)) as pool:
        visits = [pool.submit(each.visit, head) for each, head in zip(visitors, heads, strict=True)]
    for failure in {str(visit.exception()) for visit in visits if visit.exception()}:
        print(f"A visit failed: {failure}")
    whole = [each for each in visitors if each.responses == responses]
    return (
        f"{len(whole)} of {len(heads)} read every response, in {time.perf_counter() - started:.0f} s. "
        f"The server's peak: {before:.0f} MB before, {_peak_megabytes(process):.0f} MB after. "
        f"Sent to each: {max(each.file_bytes for each in visitors) / 1e6:.1f} MB of files, and "
        f"{max(each.log_bytes for each in visitors) / 1e6:.1f} MB of logs."
    )


def main() -> None:
    """Fill a survey, send all the visitors at once, and print the server's peak memory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=40)
    parser.add_argument("--responses", type=int, default=10_000)
    options = parser.parse_args()

    with vdp.devnet() as devnet, tempfile.TemporaryDirectory() as name:
        survey, deployment = roomy_survey(devnet.url), Path(name, "deployment.json")
        survey.add(options.responses)
        chain = survey.chain
        chain.deployment.save(deployment)
        head = chain.node.block().number
        chain.node.request("anvil_mine", hex(options.visitors))
        heads = list(range(head, head + options.visitors))
        with _new_server(devnet.url, deployment, options.responses) as (url, process):
            print(_measure(url, process, chain, heads, options.responses))


if __name__ == "__main__":
    main()
