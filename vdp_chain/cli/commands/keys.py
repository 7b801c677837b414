"""vdp keys ..."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import vdp_chain as vdp
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation, deployment_at
from vdp_chain.cli.runtime.settings import UsageError
from vdp_chain.cli.runtime.terminal import table
from vdp_chain.errors import VdpError
from vdp_chain.storage.files import replacing
from vdp_chain.text import counted

if TYPE_CHECKING:
    from vdp_chain.proving.zkey import KeyFile

commands = Commands("Make a real proving key in a ceremony, and choose which keys to trust.")

Key = Annotated[Path, typer.Argument(metavar="KEY", help="A .zkey file.")]
Ptau = Annotated[Path, typer.Option(help="Prepared powers of tau, for 2^15 or more.")]
AllowUnknown = Annotated[
    bool, typer.Option("--allow-unknown-ptau", help="Take a file that has no published hash.")
]

_SLOW = "This can take a few minutes."
_UNKNOWN_PTAU = (
    "These powers of tau aren't a published file. Whoever made them could forge answers."
)


@commands.command()
def new(
    cli: Invocation,
    ptau: Ptau,
    out: Annotated[Path, typer.Option(help="A new .zkey file.")],
    sealed: Annotated[
        bool, typer.Option("--sealed", help="Make it for sealed surveys, not public ones.")
    ] = False,
    protocol: Annotated[int | None, typer.Option(help="By default 2, or with --sealed 3.")] = None,
    allow_unknown_ptau: AllowUnknown = False,
) -> None:
    """Start a ceremony from public powers of tau."""
    cli.terminal.note(f"Making the starting key. {_SLOW}")
    key = vdp.new_key(
        ptau, out, allow_unknown_ptau=allow_unknown_ptau, sealed=sealed, protocol=protocol
    )
    cli.terminal.result(
        _key_json(key) | {"out": str(out)},
        f"Wrote {out}, a key for protocol {key.circuit.protocol}. It can't be used until someone "
        "has contributed.",
        f"Next, each party in turn: vdp keys contribute {out} NEXT.zkey --name NAME",
    )


@commands.command()
def contribute(
    cli: Invocation,
    before: Annotated[Path, typer.Argument(metavar="IN", help="The key that you were sent.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new file, to pass on.")],
    name: Annotated[str, typer.Option(help="Recorded in the key, for all to see.")] = "",
) -> None:
    """Add a secret of your own to a key, and forget it."""
    cli.terminal.note(f"Contributing. {_SLOW}")
    key = vdp.contribute(before, out, name=name)
    mine = key.contributions[-1]
    cli.terminal.result(
        _key_json(key) | {"out": str(out), "contribution": mine.hash},
        f"Wrote {out}, with contribution {len(key.contributions)}. Publish its hash:",
        f"  {mine.hash}",
        "Pass the file on. At the end, check that `vdp keys verify` lists that hash.",
    )


@commands.command()
def verify(cli: Invocation, key: Key, ptau: Ptau, allow_unknown_ptau: AllowUnknown = False) -> None:
    """Check a key against the circuit, and trust it if it passes."""
    cli.terminal.note(f"Verifying. {_SLOW}")
    verified = cli.keyring.verify(key, ptau, allow_unknown_ptau=allow_unknown_ptau)
    cli.terminal.warn([] if verified.powers_of_tau else [_UNKNOWN_PTAU])
    cli.terminal.result(
        _key_json(verified.file) | {"trust": "verified", "powers_of_tau": verified.powers_of_tau},
        f"{key} is a well-formed key for vdp-chain's circuit, and is now trusted in this home.",
        *_key_lines(verified.file),
        f"To use it: vdp deploy --key {key}",
    )


@commands.command()
def trust(
    cli: Invocation,
    key: Annotated[str, typer.Argument(metavar="KEY", help="A .zkey file, or a key's SHA-256.")],
    url: Annotated[
        str | None, typer.Option(help="With a hash: download the key now, from this server.")
    ] = None,
) -> None:
    """Pin a key that someone you trust has verified."""
    from vdp_chain.proving.keyring import is_key_hash

    if is_key_hash(key):
        sha256 = key.strip().lower()
        if url is not None:
            cli.keyring.fetch(sha256, url)
        cli.keyring.pin(sha256)
    elif url is not None:
        raise UsageError("--url goes with a key's SHA-256, which is 64 hex digits.")
    else:
        sha256 = cli.keyring.trust(vdp.read_key(key)).sha256
    cli.terminal.result(
        {"sha256": sha256, "trust": cli.keyring.basis(sha256)},
        f"This home now trusts the key {sha256}.",
        "A malformed key can leak your attributes. Unless that hash comes from someone who "
        "verified the key, and not only from the surveyor, undo this with `vdp keys forget`.",
    )


@commands.command()
def download(
    cli: Invocation,
    out: Annotated[Path, typer.Option(help="Where to write the .zkey file.")],
    url: Annotated[
        str | None, typer.Option(help="A vdp server, if the deployment file names none.")
    ] = None,
) -> None:
    """Fetch the deployment's key, to verify it. This doesn't trust it."""
    deployment = deployment_at(cli.settings.deployment)
    source = url or deployment.key_url
    if source is None:
        raise VdpError(
            "no-key-url", "The deployment file doesn't say where its key is. Pass --url."
        )
    if out.exists():
        raise VdpError("file-exists", f"{out} exists, and may be another key. Choose another name.")
    with replacing(out) as file:
        key = vdp.download_key(source, deployment.key_hash)
        file.write(key.content)
    cli.terminal.result(
        _key_json(key) | {"out": str(out)},
        f"Wrote {out}. Next: vdp keys verify {out} --ptau FILE",
    )


@commands.command()
def show(cli: Invocation, key: Key) -> None:
    """Show a key's hash and its contributions, unverified."""
    found = vdp.read_key(key)
    cli.terminal.result(_key_json(found), *_key_lines(found))


@commands.command("list")
def list_(cli: Invocation) -> None:
    """List the keys in this home."""
    known = cli.keyring.known()
    rows = [
        (key.sha256, key.basis or "not trusted", "" if key.is_stored else "not downloaded yet")
        for key in known
    ]
    cli.terminal.result(
        {"keys": [{"sha256": k.sha256, "trust": k.basis, "stored": k.is_stored} for k in known]},
        *(table(rows) or ["There are no keys here, besides the development key."]),
    )


@commands.command()
def forget(cli: Invocation, sha256: Annotated[str, typer.Argument(metavar="HASH")]) -> None:
    """Stop trusting a key, and delete this home's copy."""
    cli.keyring.forget(sha256)
    cli.terminal.result({"sha256": sha256, "trust": None}, "The key is no longer trusted or kept.")


def _key_json(key: KeyFile) -> dict[str, Any]:
    return {
        "sha256": key.sha256,
        "protocol": key.circuit.protocol,
        "contributions": list(map(dataclasses.asdict, key.contributions)),
    }


def _key_lines(key: KeyFile) -> list[str]:
    contributions = counted(len(key.contributions), "contribution")
    lines = [
        f"SHA-256: {key.sha256}",
        f"It is for protocol {key.circuit.protocol}, and has {contributions}.",
    ]
    for number, contribution in enumerate(key.contributions, 1):
        kind = "A public beacon: " if contribution.is_beacon else ""
        lines += [
            f"  {number}. {kind}{contribution.name or '(no name)'}",
            f"     {contribution.hash}",
        ]
    return lines
