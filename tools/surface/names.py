"""Lists what programs may rely on, so that a change to it shows in the diff of the snapshot."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from typing import Any

import typer.main

import vdp_chain as vdp
from tools.node_tools import ROOT
from vdp_chain.cli.main import app

SNAPSHOT = ROOT / "snapshots/surface.txt"


def surface() -> bytes:
    lines = [*_commands("vdp", typer.main.get_command(app)), *_python_api()]
    return "".join(f"{line}\n" for line in lines).encode()


def _commands(path: str, command: Any) -> Iterator[str]:
    words = [
        "|".join(each.opts) if each.param_type_name == "option" else each.name.upper()
        for each in command.params
    ]
    yield " ".join([path, *words])
    for name, subcommand in sorted(getattr(command, "commands", {}).items()):
        yield from _commands(f"{path} {name}", subcommand)


def _python_api() -> Iterator[str]:
    page = (ROOT / "docs/python-api.md").read_text(encoding="utf-8")
    members = {name for name in re.findall(r"\b[A-Z]\w+\.[a-z_]+\b", page) if _find(name)}
    for name in sorted({*dir(vdp), *members}):
        found = _find(name)
        if dataclasses.is_dataclass(found):
            yield f"{name}: {', '.join(field.name for field in dataclasses.fields(found))}"
        else:
            yield f"{name}{_parameters(found)}".replace("=Ellipsis", "=…")


def _find(name: str) -> Any:
    found: Any = vdp
    for part in name.split("."):
        found = getattr(found, part, None)
    return found


def _parameters(function: Any) -> inspect.Signature:
    """Names, order and which are optional. A type's spelling differs between versions of Python."""
    bare = [
        each.replace(
            annotation=each.empty, default=each.empty if each.default is each.empty else ...
        )
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return inspect.Signature(bare)
