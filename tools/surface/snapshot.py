"""The snapshot's lines, and what a later snapshot has lost of an earlier one."""

import re
from collections.abc import Iterator

from tools.node_tools import ROOT
from tools.surface.error_codes import error_codes
from tools.surface.names import commands, python_api
from tools.surface.tour import routes_and_json

SNAPSHOT = ROOT / "snapshots/surface.txt"

_LINE = re.compile(r"(?P<name>[^:(]+)(?:\((?P<parameters>.*)\)|:(?P<parts>.*))?")


def surface() -> bytes:
    lines = [*commands(), *python_api(), *error_codes(), *routes_and_json()]
    return "".join(f"{line}\n" for line in lines).encode()


def losses(released: str, current: str) -> Iterator[str]:
    """Each change that could break a program written against the released snapshot."""
    now = _parsed(current)
    for name, before in _parsed(released).items():
        after = now.get(name)
        if after is None:
            yield f"{name} is gone"
        elif before["parameters"] is not None:
            if not _takes_the_same_calls(before["parameters"], after["parameters"] or ""):
                yield f"{name} no longer takes ({before['parameters']})"
        else:
            kept = (after["parts"] or "").split()
            if name.startswith("vdp "):
                kept += now["every command"]["parts"].split()
            parts = (before["parts"] or "").split()
            yield from (f"{name} has lost {part}" for part in parts if part not in kept)


def _parsed(snapshot: str) -> dict[str, re.Match[str]]:
    return {found["name"]: found for found in map(_LINE.fullmatch, snapshot.splitlines()) if found}


def _takes_the_same_calls(before: str, after: str) -> bool:
    (old_positional, old_keywords), (new_positional, new_keywords) = map(_split, (before, after))
    old, new = old_positional | old_keywords, new_positional | new_keywords
    keeps_order = list(new_positional)[: len(old_positional)] == list(old_positional)
    asks_no_more = all(old.get(name) for name, is_required in new.items() if is_required)
    return keeps_order and asks_no_more and old.keys() <= new.keys()


def _split(parameters: str) -> tuple[dict[str, bool], dict[str, bool]]:
    """The parameters before the star and those after it, each with whether it is required."""
    positional, _, keywords = parameters.partition("*")

    def required(text: str) -> dict[str, bool]:
        return {name: not default for name, default in re.findall(r"(\w+)(=?)", text)}

    return required(positional), required(keywords)
