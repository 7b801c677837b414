"""vdp issuer check, invite, sync, reinvite, revoke."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.commands.issuer.personal_data import PersonId
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.cli.runtime.settings import UsageError
from vdp_chain.cli.runtime.terminal import table
from vdp_chain.errors import VdpError
from vdp_chain.text import counted

if TYPE_CHECKING:
    from vdp_chain.issuer.members import Changes

commands = Commands()

RosterFile = Annotated[Path, typer.Argument(metavar="ROSTER", help="A CSV, TSV or xlsx file.")]
Url = Annotated[str | None, typer.Option(metavar="BASE", help="The server that the links lead to.")]
Reserve = Annotated[
    bool,
    typer.Option(
        "--reserve", help="List each person now, so that they can enrol after a survey opens."
    ),
]
LinkedSurvey = Annotated[
    str | None,
    typer.Option(metavar="N|next", help="The survey that the links lead to, or the next to open."),
]
Surveyor = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="The account that will open that survey, if not your publisher's."
    ),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN", help="Copy a roster's column to the codes' file. It isn't stored."
    ),
]
NewReading = Annotated[
    Path | None,
    typer.Option("--schema", help="The schema, if its keys for reading a roster have changed."),
]

_ROWS_SHOWN = 10
_IDS_SHOWN = 5
_CHANGES = {
    "joined": "Joined",
    "changed": "Changed",
    "left": "Left",
    "renewed": "Due for renewal",
    "barred": "Revoked by hand, and still so",
    "erased": "Revoked by hand, and now erased",
}


@commands.command()
def check(
    cli: Invocation,
    roster: RosterFile,
    schema: Annotated[Path, typer.Option(help="The schema's TOML file.")],
) -> None:
    """Show how a roster is read. This needs no chain, and stores nothing."""
    from vdp_chain.protocol.identity.attributes import MISSING, value_json, value_text

    loaded = vdp.Schema.from_toml(schema)
    found = vdp.inspect_roster(roster, loaded)
    people = found.people
    rows = [
        {"id": person.id, **{n: value_json(v) for n, v in loaded.decode(person.codes).items()}}
        for person in (people if cli.settings.json else ())
    ]
    first = [
        (person.id, *map(value_text, loaded.decode(person.codes).values()))
        for person in people[:_ROWS_SHOWN]
    ]
    gaps = [
        f"{name} for {absent:,}"
        for index, name in enumerate(loaded.attributes)
        if (absent := sum(person.codes[index] == MISSING for person in people))
    ]
    cli.terminal.note(*found.notes)
    cli.terminal.result(
        {"rows": rows},
        *table([("id", *loaded.attributes), *first]),
        *([f"… and {len(people) - len(first):,} more."] if len(people) > len(first) else []),
        f"{counted(len(people), 'person', 'people')}, and no problems.",
        *([f"Values are missing: {', '.join(gaps)}."] if gaps else []),
    )


@commands.command()
def invite(
    cli: Invocation,
    roster: RosterFile,
    out: Annotated[Path, typer.Option(help="A new CSV file, for each person's id, code and link.")],
    url: Url = None,
    schema: NewReading = None,
    reserve: Reserve = False,
    survey: LinkedSurvey = None,
    surveyor: Surveyor = None,
    keep: Keep = None,
) -> None:
    """Store a roster's people, and give each a one-use code."""
    number, issuer = _survey_number(cli, survey), cli.issuer(unlocked=True)
    surveyor = _surveyor(cli, issuer, survey, surveyor)
    reading, people = _read(cli, issuer, roster, schema, keep or [])
    exact = bool(reading.exact_ids)
    invited = len(
        issuer.invite(
            people,
            out=out,
            url=url,
            reserve=reserve,
            survey=number,
            surveyor=surveyor,
            exact_ids=exact,
        )
    )
    _store_reading(issuer, reading)
    known = len(people) - invited
    cli.terminal.result(
        {"issuer": issuer.id, "invited": invited, "already_invited": known, "out": str(out)}
        | {"reserved": invited if reserve else 0, "survey": number},
        f"Invited {counted(invited, 'person', 'people')}"
        + (f", and left {known:,} who were invited before as they are." if known else "."),
        *_before_sending(invited if reserve else 0, number, surveyor),
        f"Send each their {'link' if url else 'code'} from {out}, privately, and then delete it.",
        "Next: vdp serve --enrol. Each then opens their link, or runs: vdp wallet enrol"
        if url
        else f"Next, each runs: vdp wallet request --issuer {issuer.id} --out request.json",
    )


@commands.command()
def sync(
    cli: Invocation,
    roster: RosterFile,
    out: Annotated[
        Path | None, typer.Option(help="A new CSV file, for those who need a new code.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would change.")
    ] = False,
    url: Url = None,
    schema: NewReading = None,
    reserve: Reserve = False,
    survey: LinkedSurvey = None,
    surveyor: Surveyor = None,
    keep: Keep = None,
) -> None:
    """Follow the whole current roster: joiners, changes and leavers."""
    if out is None and not dry_run:
        raise UsageError("Pass --out FILE for the new codes, or --dry-run.")
    number, issuer = _survey_number(cli, survey), cli.issuer(unlocked=True)
    surveyor = _surveyor(cli, issuer, survey, surveyor)
    reading, people = _read(cli, issuer, roster, schema, keep or [])
    exact = bool(reading.exact_ids)
    if dry_run:
        changes = issuer.compare(people, reserve=reserve, exact_ids=exact)
    else:
        follow = functools.partial(
            issuer.sync,
            people,
            out=out,
            url=url,
            reserve=reserve,
            survey=number,
            surveyor=surveyor,
            exact_ids=exact,
        )
        try:
            changes = follow()
        except VdpError as error:
            if error.code != "drastic-change":
                raise
            cli.terminal.confirm(f"{error.message} Go on?")
            changes = follow(allow_drastic=True)
        _store_reading(issuer, reading)

    counts = (*_CHANGES, "unchanged", "invited", "revoked", "reserved", "refreshed")
    cli.terminal.result(
        {"issuer": issuer.id, "dry_run": dry_run, "out": None if dry_run else str(out)}
        | {"survey": number}
        | {kind: len(getattr(changes, kind)) for kind in counts}
        | {"ids": {kind: getattr(changes, kind) for kind in _CHANGES}},
        *_change_lines(changes, None if dry_run else out),
        *([] if dry_run else _before_sending(len(changes.reserved), number, surveyor)),
    )


@commands.command()
def reinvite(
    cli: Invocation,
    person: PersonId,
    out: Annotated[
        Path | None, typer.Option(help="Write the code here, and don't print it.")
    ] = None,
    url: Url = None,
    force: Annotated[bool, typer.Option("--force", help="Pass the limit on how often.")] = False,
    reserve: Reserve = False,
    survey: LinkedSurvey = None,
    surveyor: Surveyor = None,
) -> None:
    """Give a new code to someone who lost their code or their wallet."""
    number, issuer = _survey_number(cli, survey), cli.issuer(unlocked=reserve)
    surveyor = _surveyor(cli, issuer, survey, surveyor)
    new = issuer.reinvite(
        person, out=out, url=url, force=force, reserve=reserve, survey=number, surveyor=surveyor
    )
    code, link = new.code, new.link
    cli.terminal.result(
        {"id": person} | ({"out": str(out)} if out else {"code": code, "link": link}),
        f"The new code for {person} is " + (f"in {out}." if out else link or code),
        "If they had enrolled, that credential is revoked. Run `vdp issuer publish` now"
        + ("." if reserve else ", and again once they have enrolled.")
        + " Their new one can answer only surveys that open after that.",
        *_before_sending(0, number, surveyor),
    )


@commands.command()
def revoke(
    cli: Invocation,
    people: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids in the roster.")],
) -> None:
    """Cancel people's credentials, and their unused codes."""
    revoked = cli.issuer().revoke(people)
    cli.terminal.result(
        {"people": len(set(people)), "revoked": revoked},
        f"Revoked {counted(revoked, 'credential')}, and cancelled the codes of "
        f"{counted(len(set(people)), 'person', 'people')}.",
        "Next: vdp issuer publish. Surveys that open before then still accept them.",
    )


def _survey_number(cli: Invocation, survey: str | None) -> int | None:
    from vdp_chain.protocol.identity.link import is_link_number

    if survey == "next":
        return cli.chain.surveys.count() + 1
    if survey is not None and not is_link_number(survey):
        raise UsageError("--survey takes a survey's number, or the word next.")
    return None if survey is None else int(survey)


def _surveyor(
    cli: Invocation, issuer: vdp.Issuer, survey: str | None, given: str | None
) -> str | None:
    """The account that must have opened the links' survey."""
    if survey is None or given is not None:
        return given
    # "next" never takes an opener from the chain, as a stranger may have just opened that number.
    if survey != "next" and int(survey) <= cli.chain.surveys.count():
        return cli.chain.surveys.state(int(survey)).surveyor
    return cli.chain.registry.state(issuer.id).publisher


def _before_sending(reserved: int, survey: int | None, surveyor: str | None) -> list[str]:
    lines = []
    if reserved:
        lines.append(
            f"Reserved {counted(reserved, 'serial')}. Run `vdp issuer publish` before you send "
            "anything, and before the survey opens."
        )
    if survey is not None:
        lines.append(f"Links lead to survey {survey}, provided that its surveyor is {surveyor}.")
    return lines


def _read(
    cli: Invocation, issuer: vdp.Issuer, roster: Path, schema: Path | None, keep: list[str]
) -> tuple[vdp.Schema, list[vdp.Person]]:
    reading = issuer.schema if schema is None else vdp.Schema.from_toml(schema)
    issuer.check_schema(reading)
    try:
        found = vdp.inspect_roster(roster, reading, keep=keep)
    except VdpError as error:
        if schema is not None or "in the schema" not in error.message:
            raise
        hint = "After changing the schema's file, name it with --schema."
        raise VdpError(error.code, f"{error.message}\n{hint}") from None
    cli.terminal.note(*found.notes)
    return reading, found.people


def _store_reading(issuer: vdp.Issuer, reading: vdp.Schema) -> None:
    if reading != issuer.schema:
        issuer.set_schema(reading)


def _change_lines(changes: Changes, out: Path | None) -> list[str]:
    rows = []
    for kind, label in _CHANGES.items():
        ids = getattr(changes, kind)
        if ids or kind in {"joined", "changed", "left"}:
            named = ", ".join(ids[:_IDS_SHOWN]) + (", …" if len(ids) > _IDS_SHOWN else "")
            rows.append((label, f"{len(ids):,}", named))
    lines = table([*rows, ("Unchanged", f"{len(changes.unchanged):,}", "")])
    codes, revoked = (
        counted(len(changes.invited), "code"),
        counted(len(changes.revoked), "credential"),
    )
    if changes.refreshed:
        fetching = counted(len(changes.refreshed), "wallet")
        lines.append(f"No code is needed for {fetching} that can fetch the new credential.")
    if out is None:
        also = f", reserve {counted(len(changes.reserved), 'serial')}," if changes.reserved else ""
        return [
            *lines,
            f"Nothing was changed. A sync would write {codes}{also} and revoke {revoked}.",
        ]
    lines.append(f"Wrote {codes} to {out}, and revoked {revoked}.")
    if (changes.invited or (changes.revoked and not changes.refreshed)) and not changes.reserved:
        lines.append(
            "Next: send out the codes, and run `vdp issuer publish` now and as they enrol."
        )
    elif changes.refreshed and not changes.reserved:
        lines.append("Next: vdp issuer publish, and keep `vdp serve --enrol` running.")
    return lines
