"""vdp issuer export, erase."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.cli.runtime.terminal import table
from vdp_chain.text import counted, moment

if TYPE_CHECKING:
    from vdp_chain.issuer.personal_data import HeldSerial, PersonalData

commands = Commands()

PersonId = Annotated[str, typer.Argument(metavar="ID", help="The id in the roster.")]

_MEMBERSHIPS = {"member": "is a member", "left": "has left", "revoked": "was revoked by hand"}


@commands.command()
def export(cli: Invocation, person: PersonId) -> None:
    """Show all that is held on a person. --json gives it in full."""
    issuer = cli.issuer(unlocked=True)
    held = issuer.export(person)
    cli.terminal.result({"issuer": issuer.id} | held.to_json(), *_held_lines(held))


@commands.command()
def erase(cli: Invocation, person: PersonId) -> None:
    """Revoke a person, and remove their id and values from the database's files."""
    issuer = cli.issuer()
    cli.terminal.confirm(f"Erase {person} for good?")
    revoked = issuer.erase(person)
    cli.terminal.result(
        {"issuer": issuer.id, "revoked": revoked},
        f"Erased them, and revoked {counted(revoked, 'credential')}.",
        "Take them out of your roster, or the next sync invites them again. Backups and invitations "
        "files still hold them.",
        "Next: vdp issuer publish. Surveys that open before then still accept them.",
    )


def _held_lines(held: PersonalData) -> Iterator[str]:
    from vdp_chain.protocol.identity.attributes import value_text

    yield f"{held.id} {_MEMBERSHIPS[held.membership]}."
    if held.values is None:
        yield "Their values were deleted."
    else:
        yield from table([(name, value_text(value)) for name, value in held.values.items()], "  ")
    yield from (f"Serial {each.serial} {_state(each)}." for each in held.serials)
    yield from (f"Reinvited on {moment(int(each.timestamp()))}." for each in held.reinvited)
    yield "--json adds the signed credential, and the hashes of their codes and their wallet's key."


def _state(held: HeldSerial) -> str:
    if held.revoked:
        return "is revoked"
    if held.expires is None:
        return f"is reserved until {held.reserved_until}"
    return f"has a credential that lasts until {held.expires}"
