"""vdp export-wallet."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation

commands = Commands()


@commands.command("export-wallet")
def export_wallet(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The static host's root.")],
    server: Annotated[
        str, typer.Option(metavar="URL", help="The `vdp serve` that enrols and relays.")
    ],
    public_rpc: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A node to read from. Without it, through that server."),
    ] = None,
) -> None:
    """Write the browser wallet for a static host, with this deployment and its key pinned."""
    cli = Invocation.of(context)
    key = cli.chain.trusted_key(cli.settings.home)
    written = vdp.WalletSite(cli.chain, key, server=server, public_rpc=public_rpc).write(folder)
    cli.terminal.result(
        {"folder": str(written), "key_hash": key.sha256},
        f"The wallet is in {written}. Serve {folder} over HTTPS, and give that address to "
        "`vdp issuer invite --url`.",
    )
