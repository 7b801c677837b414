"""vdp verify, vdp submit, vdp withdraw: what anyone can do for anyone."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.errors import VdpError
from vdp_chain.text import counted

commands = Commands()


@commands.command()
def verify(cli: Invocation, response: Annotated[Path, typer.Argument(metavar="RESPONSE")]) -> None:
    """Check a response file against its survey, without sending anything."""
    loaded = vdp.Response.load(response)
    is_counted = vdp.verify(cli.chain, loaded)
    cli.terminal.result(
        {
            "valid": True,
            "survey": loaded.survey,
            "nullifier": str(loaded.nullifier),
            "counted": is_counted,
        },
        f"A valid response to survey {loaded.survey}, paying {loaded.recipient}. "
        + ("It is already counted." if is_counted else "It isn't counted yet."),
    )


@commands.command()
def submit(
    cli: Invocation,
    responses: Annotated[list[Path], typer.Argument(metavar="RESPONSE...")],
    calldata: Annotated[
        bool, typer.Option("--calldata", help="Print the transaction, and send nothing.")
    ] = False,
) -> None:
    """Submit response files. Several go as a batch."""
    loaded = [vdp.Response.load(path) for path in responses]
    chain = cli.chain
    _warn_if_unmixed(cli, loaded)
    if calldata:
        call = vdp.submission_call(chain, loaded)
        document = {"to": call.to, "data": "0x" + call.data.hex()}
        cli.terminal.result(document, json.dumps(document))
        return
    cli.confirm_gas(f"Submit {counted(len(loaded), 'response')}")
    sent = vdp.submit(chain, cli.payer, loaded)
    skipped = (
        f" Skipped {sent.skipped:,} that it already had, or had no room for."
        if sent.skipped
        else ""
    )
    cli.terminal.result(
        dataclasses.asdict(sent),
        f"Survey {sent.survey} counted {counted(sent.accepted, 'response')}, for {sent.gas_used:,} gas.{skipped}",
    )


@commands.command()
def withdraw(
    cli: Invocation,
    token: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Without it, ether.")] = None,
    owner: Annotated[
        str | None, typer.Option("--for", metavar="ADDRESS", help="Without it, the paying account.")
    ] = None,
) -> None:
    """Push a payment that failed earlier to its owner."""
    chain = cli.chain
    cli.confirm_gas("Withdraw the credit")
    done = vdp.withdraw(chain, cli.payer, owner=owner, token=token)
    cli.terminal.result(
        {
            "owner": done.owner,
            "token": None if done.currency.is_ether else done.currency.address,
            "amount": str(done.amount),
            "gas_used": done.gas_used,
            "transaction": done.transaction,
        },
        f"Paid {done.currency.format(done.amount)} to {done.owner}.",
    )


def _warn_if_unmixed(cli: Invocation, responses: list[vdp.Response]) -> None:
    from vdp_chain.wallet.review.disclosure import unmixed_warning

    try:
        survey = cli.chain.survey(responses[0].survey).survey
    except VdpError:
        # Submitting needs no wording or history, and reports any real fault itself.
        return
    if warning := unmixed_warning(survey, len(responses)):
        cli.terminal.warn([warning])
