"""vdp wallet backup, vdp wallet restore."""

import dataclasses
import os
from pathlib import Path
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.errors import VdpError
from vdp_chain.text import counted

commands = Commands()

BackupFile = Annotated[Path, typer.Argument(metavar="FILE")]


@commands.command()
def backup(cli: Invocation, file: BackupFile) -> None:
    """Write the credentials, payout keys and ledger to one file, under the wallet's passphrase."""
    held = cli.wallet().backup(file)
    cli.terminal.result(
        dataclasses.asdict(held) | {"out": str(file)},
        f"Wrote {counted(held.credentials, 'credential')} and {counted(held.answers, 'answer')} "
        f"to {file}. Your wallet's passphrase opens it.",
        "It also covers later answers and their rewards. Back up again after each new credential.",
        "Guard it: whoever opens it can find your responses, and work out most of your true answers.",
    )


@commands.command()
def restore(cli: Invocation, file: BackupFile) -> None:
    """Add a backup to the wallet, and find on chain the answers that were given since.

    A new wallet takes the backup's passphrase. If an existing wallet has another, you are asked
    for the backup's, or can set VDP_BACKUP_PASSPHRASE.
    """
    home, theirs = cli.settings.home, os.environ.get("VDP_BACKUP_PASSPHRASE")
    if vdp.Wallet.exists(home):
        wallet = cli.wallet()
        try:
            held = wallet.restore(file, theirs)
        except VdpError as error:
            if error.code != "wrong-passphrase":
                raise
            held = wallet.restore(file, _other_passphrase(cli, file))
    else:
        passphrase = cli.terminal.passphrase("wallet" if theirs else "backup", is_new=bool(theirs))
        wallet = vdp.Wallet(home, passphrase)
        held = wallet.restore(file, theirs)

    # The wallet is whole already, so a node that is down is no reason to fail.
    try:
        found = len(wallet.recover(cli.chain))
        searched = f"Found {counted(found, 'later answer')} on chain."
    except VdpError as error:
        found, searched = None, "Later answers will be looked for when the wallet reaches a node."
        cli.terminal.warn([error.message])
    limits = wallet.budget()
    cli.terminal.result(
        dataclasses.asdict(held) | {"found_on_chain": found},
        f"Restored {counted(held.credentials, 'credential')} and {counted(held.answers, 'answer')}.",
        searched,
        f"The limits are now ε = {limits.total:f} for each issuer, {limits.question_limit:f} for a "
        f"question and {limits.response_limit:f} for your own answers, and a crowd of "
        f"{limits.least_crowd:,}.",
    )


def _other_passphrase(cli: Invocation, file: Path) -> str:
    if typed := cli.terminal.secret_line("The backup has another passphrase: ").rstrip("\r\n"):
        return typed
    raise VdpError(
        "wrong-passphrase",
        f"That passphrase doesn't open {file}. Set VDP_BACKUP_PASSPHRASE to the backup's own.",
    )
