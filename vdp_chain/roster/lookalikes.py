"""Ids that differ only as one person's id does when it is typed or saved again."""

import re
from collections.abc import Collection, Iterator

from vdp_chain.text import folded

REMEDY = "If they are two people, set exact_ids = true in the schema."

_PLAIN_NUMBER = re.compile(r"'?0*([0-9]+)(?:[.,]0+)?")


def likeness(id_: str) -> str:
    """Give a key that is equal for ids which differ in case, spaces or the form of a letter."""
    return (id_.lower() if id_.isascii() else folded(id_)).replace(" ", "")


def likeness_across_files(id_: str) -> str:
    """Give a key like `likeness`, which is also equal for ids that are the same number.

    A spreadsheet also turns 007 into 7, and 7 into 7.0. Within one file it does so to all.
    """
    number = _PLAIN_NUMBER.fullmatch(id_)
    return number[1] if number else likeness(id_)


def lookalikes_among(ids: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each id that is like another, with that other."""
    unusual: dict[str, str] = {}
    for id_ in ids:
        if (like := likeness(id_)) != id_:
            other = like if like in ids else unusual.setdefault(like, id_)
            if other != id_:
                yield id_, other
