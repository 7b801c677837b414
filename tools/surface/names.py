"""The commands with their flags, and the Python API with the fields of all that it returns."""

import dataclasses
import inspect
import re
import typing
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import typer.main
from pydantic import BaseModel

import vdp_chain as vdp
from tools.node_tools import ROOT
from vdp_chain.cli.main import app
from vdp_chain.proving.circuits import Circuit


def commands() -> Iterator[str]:
    found = dict(_commands("vdp", typer.main.get_command(app)))
    shared = [word for word in found["vdp"] if all(word in words for words in found.values())]
    yield " ".join(["every command:", *shared])
    for path, words in found.items():
        yield " ".join([f"{path}:", *(word for word in words if word not in shared)])


def _commands(path: str, command: Any) -> Iterator[tuple[str, list[str]]]:
    words = (
        each.opts if each.param_type_name == "option" else [each.name.upper()]
        for each in command.params
    )
    yield path, [word for spellings in words for word in spellings]
    for name, subcommand in sorted(getattr(command, "commands", {}).items()):
        yield from _commands(f"{path} {name}", subcommand)


def python_api() -> Iterator[str]:
    page = (ROOT / "docs/python-api.md").read_text(encoding="utf-8")
    members = {name for name in re.findall(r"\b[A-Z]\w+\.[a-z_]+\b", page) if _find(name)}
    records: dict[type, list[str]] = {}
    for name in sorted({*dir(vdp), *members}):
        found = _find(name)
        yield f"{name}{_parameters(found)}".replace("=Ellipsis", "=…")
        _gather(found if inspect.isclass(found) else _returned_by(found), records)
    for record, fields in sorted(records.items(), key=lambda item: (item[0].__name__, item[1])):
        yield " ".join([f"fields of {record.__name__}:", *fields])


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


def _returned_by(function: Any) -> Any:
    return inspect.signature(function).return_annotation


def _gather(annotation: Any, records: dict[type, list[str]]) -> None:
    """Add each of the package's record types that a value of this type can lead to."""
    for argument in typing.get_args(annotation):
        _gather(argument, records)
    # A key names its circuit only so that vdp can tell keys apart.
    if not inspect.isclass(annotation) or annotation in records or annotation is Circuit:
        return
    if annotation.__module__.startswith("vdp_chain") and (fields := _fields(annotation)):
        records[annotation] = sorted(fields)
        for field in fields.values():
            _gather(field, records)


def _fields(record: type) -> dict[str, Any]:
    """Its public fields and properties, with their types. Empty for a class that is no record."""
    fields: dict[str, Any]
    if issubclass(record, BaseModel):
        fields = {name: field.annotation for name, field in record.model_fields.items()}
    elif dataclasses.is_dataclass(record):
        fields = {field.name: field.type for field in dataclasses.fields(record)}
    elif issubclass(record, tuple):
        fields = dict(record.__annotations__)
    else:
        return {}
    for name, member in inspect.getmembers_static(record):
        if isinstance(member, property | cached_property) and not hasattr(BaseModel, name):
            fields[name] = _returned_by(
                member.fget if isinstance(member, property) else member.func
            )
    return {name: kind for name, kind in fields.items() if not name.startswith("_")}
