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
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.timed_command import peak_megabytes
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


def _rate(events: int, started: float) -> str:
    seconds = time.perf_counter() - started
    return f"{events:,} events in {seconds:.2f} s, {events / seconds:,.0f} a second"


def roomy_survey(url: str) -> FloodedSurvey:
    """Open a survey of 52 answers that has room for any number of responses."""
    return FloodedSurvey(url, longest_survey(max_responses=2**24 - 1, reward="1 gwei"))


def index_afresh(url: str, deployment: vdp.Deployment, database: Path) -> str:
    """Time a catch-up in a new process, so that the peak of memory is the indexer's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_index, url, deployment, database).result()


def _index(url: str, deployment: vdp.Deployment, database: Path) -> str:
    index = vdp.Index(database, vdp.Chain(vdp.Node(url), deployment))
    before = index.status().responses
    started = time.perf_counter()
    rate = _rate(index.catch_up().responses - before, started)
    return f"{rate}, peak {peak_megabytes(resource.getrusage(resource.RUSAGE_SELF)):.0f} MB"


def plain_web3(url: str, chain: vdp.Chain, first_block: int, last_block: int) -> str:
    """Time web3 on the same events. It only decodes them, and stores and checks nothing."""
    web3 = Web3(HTTPProvider(url))
    abi = json.loads(released.SURVEYS.read())["abi"]
    address = Web3.to_checksum_address(chain.surveys.address)
    event = web3.eth.contract(address, abi=abi).events.ResponseAccepted()
    events, started = 0, time.perf_counter()
    for block in range(first_block, last_block + 1, 10):
        query: Any = {"address": address, "fromBlock": block, "toBlock": min(block + 9, last_block)}
        events += len([event.process_log(log) for log in web3.eth.get_logs(query)])
    return _rate(events, started)


def time_api(survey: FloodedSurvey, database: Path) -> None:
    """Print how long the API takes to give results, with and without a new response."""
    index = vdp.Index(database, survey.chain)
    with vdp.serving(vdp.Services(survey.chain, index)) as server, requests.Session() as session:
        url = f"{server.url}/api/v1/surveys/{survey.ID}/results"
        for name, is_changed in (("each after a new response", True), ("unchanged", False)):
            taken = []
            for _ in range(_REQUESTS):
                if is_changed:
                    survey.add(1)
                    index.catch_up()
                started = time.perf_counter()
                session.get(url, timeout=60).raise_for_status()
                taken.append(1000 * (time.perf_counter() - started))
            print(
                f"Results, {name}: median {statistics.median(taken):.0f} ms, most {max(taken):.0f} ms"
            )


def time_cross_tables(survey: FloodedSurvey, database: Path) -> None:
    """Print how long all the cross-tables by one question take. None of them is cached."""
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
    """Index a tenth of the events and then all of them, and time the queries at full size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    events = parser.parse_args().events

    with vdp.devnet() as devnet, tempfile.TemporaryDirectory() as name:
        folder, url = Path(name), devnet.url
        survey = roomy_survey(url)
        chain = survey.chain
        first = chain.node.block().number + 1

        survey.add(events // 10)
        print("Indexer:", index_afresh(url, chain.deployment, folder / "small.db"), flush=True)
        last = min(first + _PLAIN_BLOCKS - 1, chain.node.block().number)
        print("web3 get_logs and process_log:", plain_web3(url, chain, first, last), flush=True)

        survey.add(events - events // 10)
        print("Indexer:", index_afresh(url, chain.deployment, folder / "large.db"))
        print(
            f"The database takes {(folder / 'large.db').stat().st_size / 1e6:.0f} MB.", flush=True
        )

        survey.add(_SPARSE_EVENTS, a_block=1)
        print("One to a block:", index_afresh(url, chain.deployment, folder / "large.db"))
        time_cross_tables(survey, folder / "large.db")
        time_api(survey, folder / "large.db")


if __name__ == "__main__":
    main()
