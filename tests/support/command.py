"""Runs `vdp` as a user would: in this process for speed, or as a process of its own."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from unittest import mock

from vdp_chain.cli.main import run
from vdp_chain.environment import environment_without_secrets


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Command:
    def __init__(self, **variables):
        self.variables = {name: str(value) for name, value in variables.items()}

    def environment(self, **changes):
        merged = environment_without_secrets() | self.variables | changes
        return {name: str(value) for name, value in merged.items() if value is not None}

    def __call__(self, *arguments, stdin="", **variables):
        """A variable set to None is left out of the environment."""
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.dict(os.environ, self.environment(**variables), clear=True),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            status = run(list(map(str, arguments)))
        return Outcome(status, out.getvalue(), err.getvalue())

    def ok(self, *arguments, **options):
        """The JSON of a command that must succeed."""
        outcome = self(*arguments, "--json", **options)
        assert outcome.status == 0, outcome
        return outcome.json

    def refused(self, *arguments, **options):
        """The error of a command that must be refused."""
        outcome = self(*arguments, "--json", **options)
        assert outcome.status == 1, outcome
        return outcome.json["error"]

    def spawn(self, *arguments, variables=(), **options):
        defaults = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        command = [sys.executable, "-m", "vdp_chain", *map(str, arguments)]
        return subprocess.Popen(
            command, env=self.environment(**dict(variables)), text=True, **defaults | options
        )
