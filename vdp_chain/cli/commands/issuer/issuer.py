"""vdp issuer ..."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.commands.issuer import listing, personal_data, recovery, rosters
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.cli.runtime.terminal import table
from vdp_chain.errors import VdpError
from vdp_chain.storage.files import replacing
from vdp_chain.text import counted

commands = Commands("Sign credentials, and publish which are valid.")
_upkeep = Commands()
# Help lists them in this order, which is the order of work.
for _group in (
    rosters.commands,
    _upkeep,
    recovery.commands,
    personal_data.commands,
    listing.commands,
):
    commands.add_typer(_group)

#: Few enough that a server which shares the database never waits long.
_REQUESTS_A_TRANSACTION = 200


@commands.command()
def init(cli: Invocation, schema: Annotated[Path, typer.Argument(metavar="SCHEMA")]) -> None:
    """Make the issuer's key, and register it with the schema."""
    loaded, chain = vdp.Schema.from_toml(schema), cli.chain
    cli.confirm_gas("Register the issuer")
    passphrase = cli.terminal.passphrase("issuer's key", is_new=True)
    issuer = vdp.Issuer.create(cli.settings.home, chain, passphrase, cli.payer, loaded)
    issuer.close()
    cli.terminal.result(
        {"issuer": issuer.id, "publisher": cli.account.address},
        f"Registered as issuer {issuer.id}. Back up {cli.settings.home}: its key can't be replaced.",
        "Next: vdp issuer invite ROSTER --reserve --out invitations.csv",
    )


@_upkeep.command()
def issue(
    cli: Invocation,
    requests: Annotated[list[Path], typer.Argument(metavar="REQUEST...")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For credential files, named as their requests.")
    ],
) -> None:
    """Sign a credential for each request file."""
    _check_destinations(requests, out)
    issuer = cli.issuer(unlocked=True)
    loaded, written, refusals = [], [], []
    for path in dict.fromkeys(requests):
        try:
            loaded.append((path, vdp.CredentialRequest.load(path)))
        except VdpError as error:
            refusals.append(error)
    for start in range(0, len(loaded), _REQUESTS_A_TRANSACTION):
        paths, batch = zip(*loaded[start : start + _REQUESTS_A_TRANSACTION], strict=True)
        for path, outcome in zip(paths, issuer.issue_all(batch), strict=True):
            if isinstance(outcome, VdpError):
                refusals.append(VdpError(outcome.code, f"{path}: {outcome}"))
            else:
                # The database has it, and gives it again for the same request.
                with replacing(out / path.name, private=True, durable=False) as file:
                    file.write(outcome.to_bytes())
                written.append(str(out / path.name))
    if refusals:
        # Issuing is repeatable, so the same command can be run again once these are mended.
        others = [f"The other {len(written):,} were issued, into {out}."] if written else []
        raise VdpError(refusals[0].code, "\n".join([*map(str, refusals), *others]))
    cli.terminal.result(
        {"issued": len(written), "credentials": written},
        f"Issued {counted(len(written), 'credential')} into {out}. Each holder runs: vdp wallet import FILE",
        "Next: vdp issuer publish, unless their serials were reserved and are published already.",
    )


@_upkeep.command()
def publish(cli: Invocation) -> None:
    """Put the list of valid credentials on chain."""
    issuer = cli.issuer()
    cli.confirm_gas("Publish the status list")
    # First, so that nothing can fail between the publication and the report of it.
    before = issuer.status()
    done = issuer.publish(cli.payer)
    changes = (
        f"Published {counted(done.added, 'credential')} and {counted(done.revoked, 'revocation')}."
    )
    lines = [
        changes if done.transactions else "There was nothing new to publish.",
        f"{counted(done.crowd, 'credential')} can answer a survey that opens now.",
    ]
    if before.reserved:
        lines.append("That counts each reserved serial, whose person can enrol after it opens.")
    if left_out := before.waiting - before.reserved:
        lines.append(f"{left_out:,} who were invited haven't enrolled, and would be left out.")
    if done.crowd:
        lines.append(f"Next, a surveyor runs: vdp survey create SURVEY_FILE --issuer {issuer.id}")
    cli.terminal.result(
        dataclasses.asdict(done) | {"issuer": issuer.id, "waiting": before.waiting}, *lines
    )


@_upkeep.command()
def status(cli: Invocation) -> None:
    """Count people and credentials, and what isn't published yet."""
    issuer = cli.issuer()
    found = issuer.status()
    rows = {
        "People": found.people,
        "Joined": found.joined,
        "Of those, with a credential to fetch": found.refreshing,
        "Invited, not enrolled": found.waiting,
        "Of those, with a reserved serial": found.reserved,
        "Credentials issued or reserved": found.issued,
        "Credentials revoked": found.revoked,
        "Can answer a new survey": found.crowd,
        "Unpublished credentials": found.unpublished_credentials,
        "Unpublished revocations": found.unpublished_revocations,
    }
    is_behind = found.unpublished_credentials or found.unpublished_revocations
    cli.terminal.result(
        dataclasses.asdict(found),
        f"Issuer {issuer.id}: {issuer.schema.name}",
        *table([(name, f"{count:,}") for name, count in rows.items()], "  "),
        *(
            ["Next: vdp issuer publish. A survey that opens first leaves those out."]
            if is_behind
            else []
        ),
    )


@_upkeep.command()
def extend(
    cli: Invocation,
    schema: Annotated[Path, typer.Argument(metavar="SCHEMA")],
    out: recovery.SuccessionFile = None,
) -> None:
    """Add options and attributes to the schema. Everyone stays enrolled."""
    longer, issuer = vdp.Schema.from_toml(schema), cli.issuer(unlocked=True)
    cli.confirm_gas("Register the longer schema, wait until that is final, and publish")
    done = issuer.extend(longer, cli.payer)
    advice = f"Next: vdp issuer sync ROSTER --out FILE, and publish. Surveyors pass --issuer {done.issuer}."
    recovery.report_succession(cli, issuer, done, out, advice)


@_upkeep.command()
def margins(
    cli: Invocation,
    out: Annotated[Path, typer.Option(metavar="FILE", help="For the counts, as CSV.")],
    survey: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Count only who could answer it, by its signed questions."
        ),
    ] = None,
) -> None:
    """Count the members by each attribute, for weighting a survey's results."""
    issuer = cli.issuer(unlocked=True)
    found = issuer.margins(survey)
    found.save(out)
    cli.terminal.result(
        {"issuer": issuer.id, "out": str(out), "margins": found.to_json()}
        | {"notes": list(found.notes)},
        f"Wrote the counts by {', '.join(found.counts)} to {out}.",
        *found.notes,
        f"Next, a surveyor runs: vdp results {survey or 'SURVEY'} --weights {out}",
    )


@_upkeep.command()
def nominate(cli: Invocation, address: Annotated[str, typer.Argument(metavar="ADDRESS")]) -> None:
    """Name the account that may take over as publisher."""
    entries = cli.issuer().live_entries
    cli.confirm_gas(f"Nominate {address}")
    for entry in entries:
        vdp.nominate_publisher(cli.chain, cli.payer, entry, address)
    accepting = ", and ".join(f"vdp issuer accept {entry}" for entry in entries)
    cli.terminal.result(
        {"issuer": entries[-1], "nominee": address},
        f"Nominated {address}. Next, with that account: {accepting}",
    )


@_upkeep.command()
def accept(cli: Invocation, issuer: listing.IssuerNumber) -> None:
    """Take over as publisher, with the account that was nominated."""
    chain = cli.chain
    cli.confirm_gas(f"Become the publisher of issuer {issuer}")
    vdp.accept_publisher(chain, cli.payer, issuer)
    cli.terminal.result(
        {"issuer": issuer, "publisher": cli.account.address},
        f"{cli.account.address} now publishes for issuer {issuer}.",
    )


def _check_destinations(requests: list[Path], out: Path) -> None:
    sources: dict[str, Path] = {}
    for path in requests:
        if sources.setdefault(path.name, path.resolve()) != path.resolve():
            raise VdpError("name-clash", f"Two requests are named {path.name}. Rename one.")
        if (out / path.name).resolve() == path.resolve():
            raise VdpError(
                "name-clash", f"The credential would overwrite {path}. Choose another --out."
            )
