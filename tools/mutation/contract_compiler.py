"""Compiles the contracts with one file's text replaced. Nothing is written to the checkout."""

import contextlib
import json
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from tools.node_tools import ROOT
from tools.solidity import read_sources, solc_input

#: The optimiser takes three quarters of the time, and these have hundreds of mutants.
_NOT_OPTIMISED = {"Questionnaires", "SealedSurveys", "SealedRules"}


class CompileError(Exception):
    """solc refused the source."""


class Compiler:
    """Talks to a running solc, and holds every contract's source and syntax tree."""

    def __init__(self, requests: IO[str], replies: IO[str]) -> None:
        self._requests, self._replies = requests, replies
        self._sources = read_sources(*ROOT.glob("contracts/**/*.sol"))
        parsed = self._run(self._sources, {"*": {"": ["ast"]}})["sources"]
        self.trees: dict[str, Any] = {path: unit["ast"] for path, unit in parsed.items()}

    def files_of(self, path: str) -> set[str]:
        """The file, and all that it imports."""
        nodes = self.trees[path]["nodes"]
        imports = (node["absolutePath"] for node in nodes if node["nodeType"] == "ImportDirective")
        return {path}.union(*map(self.files_of, imports))

    def creation_code(self, path: str, contract: str, replaced: Mapping[str, str]) -> str:
        """Compile one contract, with the text of the files in `replaced` swapped in."""
        needed = self.files_of(path) & self._sources.keys()
        sources = {each: replaced.get(each, self._sources[each]) for each in needed}
        settings = {"optimizer": {"enabled": False}} if contract in _NOT_OPTIMISED else {}
        built = self._run(sources, {path: {contract: ["evm.bytecode.object"]}}, **settings)
        return str(built["contracts"][path][contract]["evm"]["bytecode"]["object"])

    def _run(self, sources: Mapping[str, str], selection: object, **settings: object) -> Any:
        print(
            json.dumps(solc_input(sources, outputSelection=selection, **settings)),
            file=self._requests,
            flush=True,
        )
        reply = json.loads(self._replies.readline())
        errors = [each for each in reply.get("errors", ()) if each["severity"] == "error"]
        if errors:
            raise CompileError("".join(error["formattedMessage"] for error in errors))
        return reply


@contextlib.contextmanager
def running_compiler() -> Iterator[Compiler]:
    """Keep one solc running until the block ends, since it is slow to start."""
    command = ("node", Path(__file__).with_name("solc_lines.js"))
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        assert process.stdin and process.stdout  # noqa: S101
        yield Compiler(process.stdin, process.stdout)
