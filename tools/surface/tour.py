"""Runs every command and calls every route on a chain of its own, and lists the keys of their JSON."""

import contextlib
import csv
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import requests
from fastapi.routing import iter_route_contexts

import vdp_chain as vdp
from tools.node_tools import ROOT
from tools.surface.names import commands
from tools.tiny_circuit import tiny_circuit
from vdp_chain.cli.main import run
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.environment import environment_without_secrets
from vdp_chain.web.app import create_app

#: Objects whose keys are a user's words: options, attributes' names, values.
_FREE_KEYS = {"shares", "groups", "attributes", "values", "missing", "figures"}
#: The INVALID instruction. A payment to an account with this code becomes a credit.
_REFUSES_PAYMENT = "0xfe"
_POLLS = 1200
_QUESTIONNAIRE = """
title = "Pets"
reward = "0.001 ether"
max_responses = 5
closes = "7d"
epsilon = 1
questions = [
  {id = "pet", text = "Any pet?", type = "yes-no"},
  {id = "kinds", text = "Which?", type = "multiple", options = ["Cat", "Dog"], optional = true},
  {id = "joy", text = "Joy?", type = "scale", options = ["None", "Some"], optional = true},
  {id = "count", text = "How many?", type = "number", min = 0, max = 4, show_if = {question = "pet", is = true}},
]
"""


def routes_and_json() -> list[str]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), vdp.devnet() as devnet:
        variables = {
            "VDP_RPC_URL": devnet.url,
            "VDP_HOME": "home",
            "VDP_PASSPHRASE": "a guided tour",
        }
        with mock.patch.dict(os.environ, environment_without_secrets() | variables, clear=True):
            tour = _Tour(vdp.Node(devnet.url))
            tour.take()
    listed = [line.partition(":")[0] for line in commands() if line.startswith("vdp")]
    leaves = {name for name in listed if not any(each.startswith(f"{name} ") for each in listed)}
    if missed := leaves - tour.keys.keys():
        raise SystemExit(f"The tour in {__name__} leaves out: {', '.join(sorted(missed))}.")
    keys = (" ".join([f"JSON of {name}:", *sorted(found)]) for name, found in tour.keys.items())
    return [*sorted(tour.routes), *sorted(keys)]


def key_paths(document: Any, path: str = "") -> Iterator[str]:
    if isinstance(document, list):
        for item in document:
            yield from key_paths(item, f"{path}[]")
    elif isinstance(document, dict):
        for key, value in document.items():
            name = "*" if path.rpartition(".")[2] in _FREE_KEYS else key
            inner = f"{path}.{name}" if path else name
            yield inner
            yield from key_paths(value, inner)


class _Tour:
    def __init__(self, node: vdp.Node) -> None:
        self._node = node
        self.keys: dict[str, set[str]] = defaultdict(set)
        self.routes: set[str] = set()

    def take(self) -> None:
        self._vdp("deploy")
        codes = self._as_issuer()
        with self._running("serve", "--relay", "--enrol", "--port", "0") as served:
            self._enrol(served["url"], codes)
            self._as_surveyor_and_holders(served["url"])
            self._with_a_questionnaire(served["url"])
        self._as_reader()
        self._keep_up()
        with (
            self._running("devnet", "--port", "0"),
            self._running("demo", "--respondents", "2", "--seed", "1", "--serve") as demo,
        ):
            self._with_keys(demo["url"])

    def _as_issuer(self) -> list[str]:
        schema = EXAMPLE / "schema.toml"
        Path("roster.csv").write_text(
            "\n".join((EXAMPLE / "roster.csv").read_text().split("\n")[:5])
        )
        self._vdp("issuer check", "roster.csv", "--schema", schema)
        self._vdp("issuer init", schema)
        self._vdp("issuer invite", "roster.csv", "--out", "codes.csv")
        with Path("codes.csv").open() as file:
            return [row["code"] for row in csv.DictReader(file)]

    def _enrol(self, url: str, codes: list[str]) -> None:
        self._vdp("wallet request", "--issuer", "1", "--out", "request.json", typed=codes[0])
        self._vdp("issuer issue", "request.json", "--out", "signed")
        self._http(url, "/api/v1/enrol", body=Path("request.json"))
        self._vdp("wallet import", "signed/request.json")
        self._vdp("wallet enrol", "--home", "other", typed=f"{url}/wallet#issuer=1&code={codes[1]}")
        for command in ("publish", "status", "list"):
            self._vdp(f"issuer {command}")
        self._vdp("issuer show", "1")
        self._vdp("wallet refresh", "--home", "other")

    def _as_surveyor_and_holders(self, url: str) -> None:
        file = (EXAMPLE / "survey.toml", "--issuer", "1")
        self._vdp("survey plan", *file, "--roster", "roster.csv", "--runs", "10", "--seed", "1")
        self._vdp("survey plan", *file, "--by", "party", "--ether-price", "3000")
        self._vdp("survey create", *file)
        self._vdp("wallet review", "1")
        answer = ("wallet answer", "1", "--min-crowd", "1", "--accept", "eligibility")
        self._vdp(*answer, "--direct")

        payee = "0x" + "11" * 20
        self._node.request("anvil_setCode", payee, _REFUSES_PAYMENT)
        written = self._vdp(*answer, "--home", "other", "--to", payee, "--out", "response.json")
        self._vdp("verify", "response.json")
        self._vdp("submit", "response.json", "--calldata")
        self._http(url, "/api/v1/responses", body=Path("response.json"))
        ticket = "/api/v1/responses/{nullifier}"
        self._poll(url, ticket, "status", "confirmed", nullifier=written["nullifier"])
        Path("ticket.json").write_text(json.dumps({"nullifier": written["nullifier"]}))
        self._http(url, "/api/v1/tickets", body=Path("ticket.json"))
        self._node.request("anvil_setCode", payee, "0x")
        self._vdp("withdraw", "--for", payee)
        self._vdp("survey create", *file)
        self._vdp(answer[0], "2", *answer[2:], "--out", "second.json")
        self._vdp("submit", "second.json")

        self._vdp("index")
        self._poll(url, "/api/v1/surveys/{id}", "responses", 2, id=1)
        for route in (
            "relayer",
            "surveys",
            "surveys/{id}",
            "surveys/{id}/responses",
            "deployments",
            "issuers",
            "issuers/{id}",
        ):
            self._http(url, f"/api/v1/{route}", id=1)
        self._http(url, "/api/v1/surveys/{id}/results", "?by=party", id=1)
        self._http(url, "/api/v1/surveys/{id}", id=9)
        self._http(url, "/healthz")
        self._http(url, "/deployment.json")
        self._list_routes()

    def _with_a_questionnaire(self, url: str) -> None:
        Path("own.toml").write_text(_QUESTIONNAIRE)
        Path("answers.json").write_text(
            '{"pet": true, "kinds": ["Cat"], "joy": "Some", "count": 2}'
        )
        self._vdp("survey import", ROOT / "docs/commuting.xlsx", "--out", "imported.toml")
        self._vdp("survey plan", "own.toml", "--issuer", "1")
        with self._running("survey preview", "own.toml", "--issuer", "1"):
            pass
        self._vdp("survey create", "own.toml", "--issuer", "1")
        self._vdp("survey extend", "3", "--max-responses", "9")
        self._vdp("wallet review", "3")
        self._vdp("wallet answer", "3", "--min-crowd", "1", "--answers", "answers.json", "--direct")
        self._vdp("results", "3", "--by", "pet")
        self._poll(url, "/api/v1/surveys/{id}", "responses", 1, id=3)
        self._http(url, "/api/v1/surveys/{id}/results", "?by=pet", id=3)

    def _as_reader(self) -> None:
        self._vdp("survey list")
        self._vdp("survey show", "1")
        self._vdp("survey show", "9", may_be_refused=True)
        self._vdp("results", "1", "--by", "party")
        self._vdp("results", "2", "--compare", "1", "--population", "9", "--rows", "rows.csv")
        self._vdp("audit", "1")
        self._vdp("export-wallet", "site", "--server", "https://vdp.example.org")
        self._vdp("export-contracts", "kit")
        for command in ("status", "budget", "rewards", "disclosures"):
            self._vdp(f"wallet {command}")
        self._vdp("wallet export-key", "1", "--out", "reward.json")
        self._vdp("wallet backup", "backup.json")
        self._vdp("wallet restore", "backup.json")

    def _keep_up(self) -> None:
        self._vdp("survey close", "1")
        self._node.request("evm_increaseTime", 3600)
        self._vdp("survey refund", "1")
        self._vdp("issuer sync", "roster.csv", "--dry-run")
        self._vdp("issuer reinvite", "P0001")
        self._vdp("issuer reinvite", "P0001", "--out", "again.csv")
        self._vdp("issuer margins", "--out", "margins.csv")
        self._vdp("issuer export", "P0001")
        self._vdp("issuer revoke", "P0001")
        self._vdp("issuer erase", "P0001")
        self._vdp("issuer recover", "--margin", "1")
        self._vdp("issuer nominate", vdp.development_account(self._node).address)
        self._vdp("issuer accept", "1")
        added = '[attributes.remote]\ntype = "yes-no"\n'
        Path("longer.toml").write_text((EXAMPLE / "schema.toml").read_text() + added)
        self._vdp("issuer extend", "longer.toml", "--out", "succession.json")
        self._vdp("wallet refresh", "--file", "succession.json")
        heir = vdp.account_from_key(os.urandom(32))
        self._node.request("hardhat_setBalance", heir.address, hex(10**20))
        with mock.patch.dict(os.environ, VDP_PRIVATE_KEY=heir.key.hex()):
            self._vdp("issuer replace-publisher", "--out", "succession.json")
        self._vdp("issuer move", self._vdp("issuer prepare-move", "--home", "moved")["place"])

    def _with_keys(self, url: str) -> None:
        self._vdp("keys download", "--out", "served.zkey", "--url", url)
        with tiny_circuit(Path.cwd()) as ptau:
            powers = ("--ptau", ptau, "--allow-unknown-ptau")
            self._vdp("keys new", *powers, "--out", "0.zkey")
            key = self._vdp("keys contribute", "0.zkey", "1.zkey")
            self._vdp("keys verify", "1.zkey", *powers)
            self._vdp("keys show", "1.zkey")
            self._vdp("keys trust", "1.zkey")
            self._vdp("keys list")
            self._vdp("keys forget", key["sha256"])

    def _list_routes(self) -> None:
        chain = vdp.Chain(self._node, vdp.Deployment.load("deployment.json"))
        party, key = mock.Mock(), chain.trusted_key("home")
        app = create_app(vdp.Services(chain, party, relayer=party, issuer=party, key=key))
        for route in iter_route_contexts(app.routes):
            taken = getattr(getattr(route, "dependant", None), "query_params", ())
            path = str(route.path).replace(key.sha256, "HASH")
            for method in route.methods or ():
                self.routes.add(" ".join([f"{method} {path}:", *(each.name for each in taken)]))

    def _vdp(
        self, command: str, *arguments: str | Path, typed: str = "", may_be_refused: bool = False
    ) -> Any:
        words, out = [*command.split(), *map(str, arguments), "--json", "--yes"], io.StringIO()
        with (
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode()))),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            status = run(words)
        if status and not may_be_refused:
            raise SystemExit(f"vdp {command} failed: {out.getvalue()}")
        return self._noted("a refusal" if status else f"vdp {command}", out.getvalue())

    @contextlib.contextmanager
    def _running(self, command: str, *arguments: str) -> Iterator[Any]:
        program = [
            sys.executable,
            "-m",
            "vdp_chain",
            *command.split(),
            *arguments,
            "--json",
            "--yes",
        ]
        with subprocess.Popen(
            program, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as process:
            try:
                yield self._noted(f"vdp {command}", next(iter(process.stdout or ())))
            finally:
                process.terminate()

    def _http(
        self, url: str, route: str, query: str = "", body: Path | None = None, **places: object
    ) -> Any:
        method, content = ("GET", None) if body is None else ("POST", body.read_bytes())
        reply = requests.request(
            method, url + route.format(**places) + query, data=content, timeout=60
        )
        return self._noted(
            "a refusal" if 400 <= reply.status_code < 500 else f"{method} {route}", reply.text
        )

    def _poll(self, url: str, route: str, key: str, wanted: object, **places: Any) -> None:
        for _ in range(_POLLS):
            if self._http(url, route, **places).get(key) == wanted:
                return
            time.sleep(0.1)
        raise SystemExit(f"{route} never gave {key} = {wanted}.")

    def _noted(self, source: str, text: str) -> Any:
        document = json.loads(text)
        self.keys[source].update(key_paths(document))
        return document
