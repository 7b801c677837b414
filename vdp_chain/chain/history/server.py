"""Asks a vdp server for what it has indexed. Nothing here is checked yet, beyond its shape."""

import re
from collections.abc import Iterator
from typing import Annotated, TypeVar

from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from vdp_chain.chain.history.feeds import (
    MOST_RANGES,
    Kind,
    Page,
    Wanted,
    most_records,
    record_bytes,
)
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.chain.service import Service
from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.link import deployment_path
from vdp_chain.protocol.values import Address
from vdp_chain.storage.files import MIB

_LARGEST_REPLY = 16 * MIB
_MOST_DEPLOYMENTS = 100
#: What may follow a server's root in its URL.
_BELOW_THE_ROOT = re.compile(
    rf"({deployment_path('0x')}[0-9a-f]{{40}})?(/api/v1)?/*$", re.IGNORECASE
)
_OTHERWISE = "Use another server, or leave out --server to read from the node alone."

_Shape = TypeVar("_Shape", bound=BaseModel)


class UnsoundServerError(NodeError):
    """A server gave what the chain doesn't bear out. That says nothing of a survey or an issuer."""


class _Found(BaseModel):
    total: Annotated[int, Field(ge=0)]
    data: list[Base64Bytes]


class _Reply(BaseModel):
    block: Annotated[int, Field(ge=-1)]
    found: list[_Found]


class _Followed(BaseModel):
    contract: Address


class _Deployments(BaseModel):
    deployments: Annotated[list[_Followed], Field(max_length=_MOST_DEPLOYMENTS)]


class RecordServer:
    """A client for one deployment's records on a vdp server."""

    def __init__(self, url: str, contract: str) -> None:
        self._root = _BELOW_THE_ROOT.sub("", url, count=1)
        self._service = Service(self._root, "server", _LARGEST_REPLY).under(
            deployment_path(contract)
        )

    def url_of(self, contract: str) -> str:
        """Give the URL under which the server has that surveys contract's deployment."""
        return self._root + deployment_path(contract)

    def followed(self) -> list[str]:
        """Give the surveys contracts of all the deployments that the server says it follows."""
        reply = self._read("/deployments", _Deployments, "its deployments")
        return [each.contract for each in reply.deployments]

    def pages(self, kind: Kind, wanted: Wanted, *, as_blocks: bool = False) -> dict[int, Page]:
        """Fetch as many of the wanted records as the server has, or with `as_blocks` their blocks."""
        found: dict[int, Page] = {}
        for asked in _requests(wanted, most_records(kind, as_blocks=as_blocks)):
            pages = self._ask(kind, asked, as_blocks)
            for (subject, places), page in zip(asked, pages, strict=True):
                before = found[subject].records if subject in found else []
                # After a page that fell short, the later ones would be out of place.
                if len(before) == places.start - wanted[subject].start:
                    found[subject] = page._replace(records=before + page.records)
        return found

    def unsound(self, what: str) -> UnsoundServerError:
        """Make the error for this server's false or incomplete account of `what`."""
        cause = f"gave an account of {what} that the chain doesn't bear out. {_OTHERWISE}"
        return UnsoundServerError("server-unsound", self._service.refusal(cause).message)

    def behind(self, blocks: int) -> NodeError:
        """Make the error for this server lagging too many blocks behind the node."""
        cause = f"is {blocks:,} blocks behind the node. Try again later. {_OTHERWISE}"
        return NodeError("server-behind", self._service.refusal(cause).message)

    def _ask(self, kind: Kind, asked: list[tuple[int, range]], as_blocks: bool) -> list[Page]:
        ranges = ",".join(f"{subject}:{each.start}:{each.stop}" for subject, each in asked)
        route = f"/records/{kind}{'/blocks' if as_blocks else ''}?of={ranges}"
        reply = self._read(route, _Reply, f"the {kind}")
        if len(reply.found) != len(asked):
            raise self.unsound(f"the {kind}")
        size = record_bytes(kind, as_blocks=as_blocks)
        return [
            Page(_split(found.data, size)[: len(places)], found.total, reply.block)
            for found, (_, places) in zip(reply.found, asked, strict=True)
        ]

    def _read(self, route: str, shape: type[_Shape], what: str) -> _Shape:
        try:
            return shape.model_validate(self._service.request(route))
        except VdpError as error:
            raise NodeError(error.code, f"{error.message} {_OTHERWISE}") from None
        except ValidationError:
            raise self.unsound(what) from None


def _requests(wanted: Wanted, most: int) -> Iterator[list[tuple[int, range]]]:
    asked: list[tuple[int, range]] = []
    room = most
    for subject, places in wanted.items():
        while places:
            asked.append((subject, places[:room]))
            places, room = places[room:], room - len(places[:room])
            if not room or len(asked) == MOST_RANGES:
                yield asked
                asked, room = [], most
    if asked:
        yield asked


def _split(data: list[bytes], size: int | None) -> list[bytes]:
    if size is None:
        return data
    joined = b"".join(data)
    return [joined[start : start + size] for start in range(0, len(joined) - size + 1, size)]
