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
    cli: Invocation,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The static host's root.")],
    server: Annotated[
        str, typer.Option(metavar="URL", help="The `vdp serve` that enrols and relays.")
    ],
    public_rpc: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A node to read from. Without it, through that server."),
    ] = None,
) -> None:
    """Write the browser wallet for a static host, with its deployments and their keys pinned.

    Repeat --deployment as for `vdp serve`, so that rewards on an earlier one stay in sight.
    """
    from vdp_chain.protocol.identity.link import deployment_path
    from vdp_chain.web.services import check_one_registry
    from vdp_chain.web.wallet.site import Pinned

    chains = list(map(cli.chain_of, cli.settings.deployments))
    check_one_registry([chain.deployment for chain in chains])
    pinned = [
        Pinned(chain, chain.trusted_key(cli.settings.home), deployment_path(chain.surveys.address))
        for chain in chains
    ]
    (first, *further), last_key = pinned, pinned[-1].key
    site = vdp.WalletSite(
        first.chain, first.key, server=server, public_rpc=public_rpc, further=further
    )
    written = site.write(folder)
    cli.terminal.result(
        {"folder": str(written), "key_hash": last_key.sha256 if last_key else None},
        f"The wallet is in {written}. Serve {folder} over HTTPS, and give that address to "
        "`vdp issuer invite --url`.",
    )
