"""vdp issuer list, vdp issuer show: for anyone."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.cli.runtime.terminal import table
from vdp_chain.text import counted, moment

if TYPE_CHECKING:
    from vdp_chain.chain.issuers import IssuerProfile
    from vdp_chain.protocol.identity.attributes import Attribute

commands = Commands()

IssuerNumber = Annotated[
    int, typer.Argument(metavar="N", min=1, max=2**63 - 1, help="The issuer's number.")
]

_NAMES_PROVE_NOTHING = "Anyone can register under any name. Ask the organisation for its number."


@commands.command("list")
def list_(cli: Invocation) -> None:
    """List the registered issuers, with their crowds and attributes."""
    from vdp_chain.chain.issuers import UnusableIssuer

    found = cli.chain.list_issuers()
    rows = [("Issuer", "Name", "Crowd", "Last published", "Attributes")]
    for each in found:
        if isinstance(each, UnusableIssuer):
            rows.append((str(each.id), "(unusable)", "", "", each.reason))
        else:
            asks = ", ".join(each.schema.attributes)
            rows.append((str(each.id), each.schema.name, f"{each.crowd:,}", _last(each), asks))
    cli.terminal.result(
        {"issuers": [each.to_json() for each in found]},
        *([*table(rows), _NAMES_PROVE_NOTHING] if found else ["No issuer has registered yet."]),
    )


@commands.command()
def show(cli: Invocation, issuer: IssuerNumber) -> None:
    """Show what can be asked of an issuer's holders, and of how many."""
    found = cli.chain.issuer(issuer)
    attributes = [
        (name, each.type, _values(each) + ("; may be missing" if each.optional else ""))
        for name, each in found.schema.attributes.items()
    ]
    cli.terminal.result(
        found.to_json() | {"warnings": found.warnings},
        f"Issuer {found.id}: {found.schema.name}",
        f"Crowd: at most {counted(found.crowd, 'person', 'people')}, from {found.status.issued:,} "
        f"issued and {len(found.status.revoked):,} revoked. That can count people who were only "
        "invited, and expired credentials.",
        f"Last published: {_last(found)}. Its publisher is {found.state.publisher}.",
        f"A credential lasts {found.schema.valid_for}, and holds:",
        *table(attributes, "  "),
        *(f"Warning: {warning}" for warning in found.warnings),
        f"To plan a survey: vdp survey plan SURVEY_FILE --issuer {found.id}",
    )


def _last(issuer: IssuerProfile) -> str:
    return "never" if issuer.last_published is None else moment(issuer.last_published)


def _values(attribute: Attribute) -> str:
    if attribute.type == "number":
        return f"{attribute.min:f} to {attribute.max:f}, in steps of {attribute.unit:f}"
    if attribute.type == "date":
        return "asked as an age in years"
    return " | ".join(attribute.options)
