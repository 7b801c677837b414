"""vdp issuer ..."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.invocation import Commands, Invocation
from vdp_chain.cli.terminal import table
from vdp_chain.errors import VdpError
from vdp_chain.text import counted

commands = Commands("Sign credentials, and publish which are valid.")

Url = Annotated[str | None, typer.Option(metavar="BASE", help="The server that the links lead to.")]


@commands.command()
def init(context: typer.Context, schema: Annotated[Path, typer.Argument(metavar="SCHEMA")]) -> None:
    """Make the issuer's key, and register it with the schema."""
    cli = Invocation.of(context)
    loaded, chain = vdp.Schema.from_toml(schema), cli.chain
    cli.confirm_gas("Register the issuer")
    passphrase = cli.terminal.passphrase("issuer's key", is_new=True)
    issuer = vdp.Issuer.create(cli.settings.home, chain, passphrase, cli.account, loaded)
    issuer.close()
    cli.terminal.result(
        {"issuer": issuer.id, "publisher": cli.account.address},
        f"Registered as issuer {issuer.id}. Back up {cli.settings.home}: its key can't be replaced.",
        "Next: vdp issuer invite ROSTER --out invitations.csv",
    )


@commands.command()
def invite(
    context: typer.Context,
    roster: Annotated[Path, typer.Argument(metavar="ROSTER")],
    out: Annotated[Path, typer.Option(help="A new CSV file, for each person's id, code and link.")],
    url: Url = None,
) -> None:
    """Store a roster's people, and give each a one-use code."""
    cli = Invocation.of(context)
    issuer = cli.issuer(unlocked=True)
    people = vdp.read_roster(roster, issuer.schema)
    invited = len(issuer.invite(people, out=out, url=url))
    known = len(people) - invited
    cli.terminal.result(
        {"issuer": issuer.id, "invited": invited, "already_invited": known, "out": str(out)},
        f"Invited {counted(invited, 'person', 'people')}"
        + (f", and left {known:,} who were invited before as they are." if known else "."),
        f"Send each their code from {out}, privately, and then delete it.",
        f"Next, each runs: vdp wallet request --issuer {issuer.id} --out request.json",
    )


@commands.command()
def reinvite(
    context: typer.Context,
    person: Annotated[str, typer.Argument(metavar="ID", help="The id in the roster.")],
    out: Annotated[
        Path | None, typer.Option(help="Write the code here, and don't print it.")
    ] = None,
    url: Url = None,
) -> None:
    """Give a new code to someone who lost their code or their wallet."""
    cli = Invocation.of(context)
    invitation = cli.issuer().reinvite(person, out=out, url=url)
    cli.terminal.result(
        {"id": person} | ({"out": str(out)} if out else {"code": invitation.code}),
        f"The new code for {person} is " + (f"in {out}." if out else invitation.code),
        "Their old credential is revoked when the new one is issued. Publish after that.",
    )


@commands.command()
def issue(
    context: typer.Context,
    requests: Annotated[list[Path], typer.Argument(metavar="REQUEST...")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For credential files, named as their requests.")
    ],
) -> None:
    """Sign a credential for each request file."""
    cli = Invocation.of(context)
    _check_destinations(requests, out)
    issuer = cli.issuer(unlocked=True)
    written, refusals = [], []
    for path in requests:
        try:
            issuer.issue(vdp.CredentialRequest.load(path)).save(out / path.name)
            written.append(str(out / path.name))
        except VdpError as error:
            named = error.message if str(path) in error.message else f"{path}: {error}"
            refusals.append(VdpError(error.code, named))
    if refusals:
        # Issuing is repeatable, so the same command can be run again once these are mended.
        others = [f"The other {len(written):,} were issued, into {out}."] if written else []
        raise VdpError(refusals[0].code, "\n".join([*map(str, refusals), *others]))
    cli.terminal.result(
        {"issued": len(written), "credentials": written},
        f"Issued {counted(len(written), 'credential')} into {out}. Each holder runs: vdp wallet import FILE",
        "Next: vdp issuer publish. Until then, they can't answer any survey that opens.",
    )


@commands.command()
def revoke(
    context: typer.Context,
    people: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids in the roster.")],
) -> None:
    """Cancel people's credentials, and their unused codes."""
    cli = Invocation.of(context)
    revoked = cli.issuer().revoke(people)
    cli.terminal.result(
        {"people": len(set(people)), "revoked": revoked},
        f"Revoked {counted(revoked, 'credential')}, and cancelled the codes of "
        f"{counted(len(set(people)), 'person', 'people')}.",
        "Next: vdp issuer publish. Surveys that open before then still accept them.",
    )


@commands.command()
def publish(context: typer.Context) -> None:
    """Put the list of valid credentials on chain."""
    cli = Invocation.of(context)
    issuer = cli.issuer()
    cli.confirm_gas("Publish the status list")
    done, waiting = issuer.publish(cli.account), issuer.status().waiting
    changes = (
        f"Published {counted(done.added, 'credential')} and {counted(done.revoked, 'revocation')}."
    )
    lines = [
        changes if done.transactions else "There was nothing new to publish.",
        f"{counted(done.crowd, 'credential')} can answer a survey that opens now.",
    ]
    if waiting:
        lines.append(f"{waiting:,} who were invited haven't enrolled, and would be left out.")
    if done.crowd:
        lines.append(f"Next, a surveyor runs: vdp survey create SURVEY_FILE --issuer {issuer.id}")
    cli.terminal.result(
        dataclasses.asdict(done) | {"issuer": issuer.id, "waiting": waiting}, *lines
    )


@commands.command()
def status(context: typer.Context) -> None:
    """Count people and credentials, and what isn't published yet."""
    cli = Invocation.of(context)
    issuer = cli.issuer()
    found = issuer.status()
    rows = {
        "People": found.people,
        "Invited, not enrolled": found.waiting,
        "Credentials issued": found.issued,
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


def _check_destinations(requests: list[Path], out: Path) -> None:
    sources: dict[str, Path] = {}
    for path in requests:
        if sources.setdefault(path.name, path.resolve()) != path.resolve():
            raise VdpError("name-clash", f"Two requests are named {path.name}. Rename one.")
        if (out / path.name).resolve() == path.resolve():
            raise VdpError(
                "name-clash", f"The credential would overwrite {path}. Choose another --out."
            )
