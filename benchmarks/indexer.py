"""How fast the indexer reads response events from anvil, and how fast the API then answers.

python -m benchmarks.indexer [--events N]

Each has 52 answers. contracts/test/QuestionnaireFlood.sol emits the events, and keeps the counters
that the indexer reconciles with.
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vdp_chain.artifacts import v2 as released

# As `vdp` sets it, before numpy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import requests
from web3 import HTTPProvider, Web3

import vdp_chain as vdp
from tools.flooding import FloodedSurvey
from tools.local_chain import longest_survey

_PLAIN_BLOCKS = 20
_SPARSE_EVENTS = 2_000
_REQUESTS = 30


@dataclass(frozen=True)
class Run:
    events: int
    seconds: float
    cpu_seconds: float
    peak_megabytes: float = 0

    def line(self, name: str) -> str:
        memory = f", peak {self.peak_megabytes:.0f} MB" if self.peak_megabytes else ""
        return (
            f"{name}: {self.events:,} events in {self.seconds:.2f} s ({self.cpu_seconds:.2f} s of "
            f"CPU), {self.events / self.seconds:,.0f} a second{memory}"
        )

    def slower_than(self, other: "Run") -> str:
        """For each event."""
        scale = other.events / self.events
        wall, cpu = self.seconds / other.seconds, self.cpu_seconds / other.cpu_seconds
        return f"{scale * wall:.2f} times ({scale * cpu:.2f} in CPU)"


def roomy_survey(url: str) -> FloodedSurvey:
    """Open a survey of 52 answers that has room for any number of responses."""
    return FloodedSurvey(url, longest_survey(max_responses=2**24 - 1, reward="1 gwei"))


def index_afresh(url: str, deployment: vdp.Deployment, database: Path) -> Run:
    """In a new process, so that the peak of memory is the indexer's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_index, url, deployment, database).result()


def _index(url: str, deployment: vdp.Deployment, database: Path) -> Run:
    index = vdp.Index(database, vdp.Chain(vdp.Node(url), deployment))
    before = index.status().responses
    started, cpu_started = time.perf_counter(), time.process_time()
    events = index.catch_up().responses - before
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Run(events, seconds, cpu_seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def plain_web3(url: str, chain: vdp.Chain, first_block: int, last_block: int) -> Run:
    """It only decodes: it stores nothing and checks nothing."""
    web3 = Web3(HTTPProvider(url))
    abi = json.loads(released.SURVEYS.read())["abi"]
    address = Web3.to_checksum_address(chain.surveys.address)
    event = web3.eth.contract(address, abi=abi).events.ResponseAccepted()
    events, started, cpu_started = 0, time.perf_counter(), time.process_time()
    for block in range(first_block, last_block + 1, 10):
        query: Any = {"address": address, "fromBlock": block, "toBlock": min(block + 9, last_block)}
        events += len([event.process_log(log) for log in web3.eth.get_logs(query)])
    return Run(events, time.perf_counter() - started, time.process_time() - cpu_started)


def time_api(survey: FloodedSurvey, database: Path) -> None:
    index = vdp.Index(database, survey.chain)
    with vdp.serving(vdp.Services(survey.chain, index)) as server, requests.Session() as session:

        def milliseconds(path: str, *, is_changed: bool) -> tuple[float, float]:
            """On the clock, and of CPU in the server and this client together."""
            if is_changed:
                survey.add(1)
                index.catch_up()
            started, cpu_started = time.perf_counter(), time.process_time()
            session.get(server.url + path, timeout=60).raise_for_status()
            return 1000 * (time.perf_counter() - started), 1000 * (
                time.process_time() - cpu_started
            )

        results = f"/api/v1/surveys/{survey.ID}/results"
        for name, path, is_changed, count in (
            ("The first request for results", results, False, 1),
            ("Results, each after a new response", results, True, _REQUESTS),
            ("Results, unchanged", results, False, _REQUESTS),
            ("The page, each after a new response", f"/surveys/{survey.ID}", True, _REQUESTS),
        ):
            taken = [milliseconds(path, is_changed=is_changed) for _ in range(count)]
            wall, cpu = zip(*taken, strict=True)
            print(
                f"{name}: median {statistics.median(wall):.0f} ms "
                f"({statistics.median(cpu):.0f} ms of CPU), most {max(wall):.0f} ms"
            )


def time_cross_tables(survey: FloodedSurvey, database: Path) -> None:
    """The plain results are cached, as in a server. Nothing of a cross-table is."""
    with contextlib.closing(vdp.Index(database, survey.chain)) as index:
        index.results(survey.ID)
        taken = {}
        for question in index.survey(survey.ID).survey.questions:
            started = time.perf_counter()
            index.report(survey.ID, by=question.id)
            taken[question.id] = time.perf_counter() - started
        slowest = max(taken, key=taken.__getitem__)
        print(
            f"All cross-tables by one question, of {index.status().responses:,} responses: median "
            f"{statistics.median(taken.values()):.2f} s, most {taken[slowest]:.2f} s, by {slowest}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    events = parser.parse_args().events

    with vdp.devnet() as devnet, tempfile.TemporaryDirectory() as name:
        folder, url = Path(name), devnet.url
        survey = roomy_survey(url)
        chain = survey.chain
        first = chain.node.block().number + 1

        survey.add(events // 10)
        small = index_afresh(url, chain.deployment, folder / "small.db")
        print(small.line("Indexer"), flush=True)
        last = min(first + _PLAIN_BLOCKS - 1, chain.node.block().number)
        plain = plain_web3(url, chain, first, last)
        print(plain.line("web3 get_logs and process_log"))
        print(f"web3 takes {plain.slower_than(small)} as long for each event.", flush=True)

        survey.add(events - events // 10)
        large = index_afresh(url, chain.deployment, folder / "large.db")
        print(large.line("Indexer"))
        print(f"Each event takes {large.slower_than(small)} as long as in the smaller run.")
        print(
            f"The database takes {(folder / 'large.db').stat().st_size / 1e6:.0f} MB.", flush=True
        )

        survey.add(_SPARSE_EVENTS, a_block=1)
        print(index_afresh(url, chain.deployment, folder / "large.db").line("One to a block"))
        time_cross_tables(survey, folder / "large.db")
        time_api(survey, folder / "large.db")


if __name__ == "__main__":
    main()
