"""vdp issuer recover, prepare-move, move, replace-publisher."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.text import counted, first_few

if TYPE_CHECKING:
    from vdp_chain.issuer.extension import Extension
    from vdp_chain.issuer.recovery import LockedOut

commands = Commands()

SuccessionFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the succession, for wallets with no server."),
]

_IDS_SHOWN = 20


@commands.command()
def recover(
    cli: Invocation,
    margin: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=1_000_000,
            metavar="N",
            help="The most serials that may have been taken and never published. By default the "
            "roster's size and 10,000 more, and never less than the roster's size.",
        ),
    ] = None,
) -> None:
    """Let a restored backup sign again: give up all that may have been issued since."""
    issuer = cli.issuer()
    losses = issuer.locked_out_by_recovery()
    cli.terminal.confirm(
        "Cancel every unused link and reserved serial, and revoke every credential issued after "
        "this copy was made?"
        + (f" That shuts people out of {counted(len(losses), 'open survey')}." if losses else "")
    )
    given_up = issuer.recover(margin)
    cli.terminal.result(
        {"issuer": issuer.id, "given_up": given_up}
        | {"locked_out": [dataclasses.asdict(each) for each in losses]},
        f"Gave up {counted(given_up, 'serial')}, and cancelled every unused link. Whoever had "
        "one, or enrolled since the backup, needs a new one.",
        *(line for each in losses for line in _loss_lines(each)),
        "Next: repeat any replace-publisher, extend, revoke, erase or reinvite since the backup. "
        "Then sync, and publish.",
    )


@commands.command("prepare-move")
def prepare_move(cli: Invocation) -> None:
    """Make an empty home ready for an issuer that is to move into it."""
    place = vdp.Issuer.prepare_move(cli.settings.home)
    cli.terminal.result(
        {"place": place},
        f"Next, with the old home, stop the server and run: vdp issuer move {place}",
    )


@commands.command()
def move(
    cli: Invocation,
    place: Annotated[str, typer.Argument(metavar="PLACE", help="What `prepare-move` printed.")],
) -> None:
    """Hand signing over to a new home, with every link and credential intact."""
    issuer = cli.issuer()
    cli.terminal.confirm(f"Stop signing in {cli.settings.home} for good?")
    issuer.move(place)
    cli.terminal.result(
        {"issuer": issuer.id, "place": place},
        f"This home signs nothing more. Next, copy the files of {cli.settings.home} into the new "
        "home, and keep those that are there.",
    )


@commands.command("replace-publisher")
def replace_publisher(cli: Invocation, out: SuccessionFile = None) -> None:
    """Publish from this account, in place of one that was lost or stolen."""
    issuer = cli.issuer(unlocked=True)
    cli.confirm_gas("Register a new issuer number, wait until that is final, and publish")
    done = issuer.replace_publisher(cli.payer)
    advice = (
        f"Next: have surveyors pass --issuer {done.issuer}. Your earlier numbers get no more lists."
    )
    report_succession(cli, issuer, done, out, advice)


def report_succession(
    cli: Invocation, issuer: vdp.Issuer, done: Extension, out: Path | None, advice: str
) -> None:
    """Print an issuer's move to a new number, and write its succession file if asked."""
    if out is not None:
        issuer.successions().save(out)
    cli.terminal.result(
        {"issuer": done.issuer, "predecessor": done.predecessor, "out": out and str(out)}
        | {"crowd": done.publication.crowd, "gas_used": done.publication.gas_used},
        f"Issuer {done.issuer} succeeds issuer {done.predecessor}, with the same key and list. "
        f"Back up {cli.settings.home} again.",
        "Wallets that enrolled by link follow it through `vdp serve --enrol`. Others run: "
        f"vdp wallet refresh {f'--file {out}' if out else '--url URL'}",
        advice,
    )


def _loss_lines(loss: LockedOut) -> Iterator[str]:
    yield (
        f"Survey {loss.survey} is open. Unless they got their credential after the backup was "
        "made, these can't answer it, even with a new link:"
    )
    if loss.people:
        more = ", whom --json lists" if len(loss.people) > _IDS_SHOWN else ""
        yield f"  {first_few(loss.people, _IDS_SHOWN)}{more}"
    if loss.unknown:
        yield f"  {counted(loss.unknown, 'person', 'people')} listed since the backup"
