"""How many valid responses a second `vdp serve --relay` accepts, while it also sends them.

The node, the relayer and the clients all share this machine. Proving the responses takes most of
the time, and isn't measured. Each has 52 answers.
"""

import argparse
import contextlib
import http.client
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import vdp_chain as vdp
from tools.local_chain import longest_survey, register_issuer, server_process, undoing
from tools.statements import address_named, holder, response_with
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.proving.prover import usable_cores

#: A round for each. Every client waits for one reply before it sends again.
_CLIENTS = (8, 8, 8, 32, 32, 32)


def main() -> None:
    """Prove the responses once, and post them all to a new server in each round."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--responses", type=int, default=128)
    count = parser.parse_args().responses

    with vdp.devnet() as devnet, tempfile.TemporaryDirectory() as name:
        node = vdp.Node(devnet.url)
        account = vdp.development_account(node)
        chain = vdp.Chain(node, vdp.deploy(node, account))
        deployment = Path(name, "deployment.json")
        chain.deployment.save(deployment)
        status = StatusList(count)
        register_issuer(chain, account, status)
        surveyor = vdp.Surveyor(chain, account)
        draft = surveyor.draft(
            longest_survey(max_responses=2 * count, closes="14d", hide_among=1), 1
        )
        state = chain.surveys.state(surveyor.open(draft).survey)

        def prove(serial: int) -> bytes:
            payees = Payees(address_named(serial), account.address)
            statement = holder(serial).statement(state.inputs, status, payees)
            proof = prover.prove(chain.version.circuit, statement)
            return response_with(state.id, payees, statement, proof).to_bytes()

        prover = vdp.Prover()
        with ThreadPoolExecutor(usable_cores()) as pool:
            bodies = list(pool.map(prove, range(count)))
        flags = ("--relay", "--rate-limit", "100000")
        for number, clients in enumerate(_CLIENTS):
            home = Path(name, str(number))
            with undoing(node), server_process(devnet.url, deployment, home, *flags) as (url, _):
                _measure(chain, state.id, urlsplit(url).netloc, bodies, clients)


def _measure(
    chain: vdp.Chain, survey: int, host: str, bodies: Sequence[bytes], clients: int
) -> None:
    _post_all(host, bodies[:1])
    shares = [bodies[1 + client :: clients] for client in range(clients)]
    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(partial(_post_all, host), shares))
    accepted = time.perf_counter() - started
    while chain.surveys.state(survey).responses < len(bodies):
        if time.perf_counter() - started > 300:
            raise RuntimeError("not every response was counted")
        time.sleep(0.1)
    print(
        f"Accepted {(len(bodies) - 1) / accepted:.0f} a second from {clients} clients, on {usable_cores()} cores. "
        f"All {len(bodies)} were counted after {time.perf_counter() - started:.1f} s."
    )


def _post_all(host: str, bodies: Sequence[bytes]) -> None:
    with contextlib.closing(http.client.HTTPConnection(host)) as connection:
        for body in bodies:
            connection.request(
                "POST", "/api/v1/responses", body, {"Content-Type": "application/json"}
            )
            reply = connection.getresponse()
            if (content := reply.read()) and reply.status != 202:
                raise RuntimeError(f"a response was refused: {content!r}")


if __name__ == "__main__":
    main()
