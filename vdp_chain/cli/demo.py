"""vdp demo."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import vdp_chain as vdp
from vdp_chain.cli.invocation import Commands, Invocation
from vdp_chain.storage.files import make_private_folder, write_bytes
from vdp_chain.text import counted

if TYPE_CHECKING:
    from vdp_chain.demo.report import DemoReport
    from vdp_chain.demo.run import Demo

commands = Commands()

_EXCLUSIONS = {
    "ineligible": "weren't eligible",
    "missing-value": "lacked a value that it asks for",
    "survey-full": "came after it was full",
}


@commands.command()
def demo(
    context: typer.Context,
    roster: Annotated[
        Path | None, typer.Option(help="Without these three, the 1996 US electorate.")
    ] = None,
    schema: Annotated[Path | None, typer.Option()] = None,
    survey: Annotated[Path | None, typer.Option()] = None,
    respondents: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many people to draw.")
    ] = 100,
    seed: Annotated[
        int | None, typer.Option(metavar="S", help="Picks the sample, and never the noise.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the results and responses here.")
    ] = None,
) -> None:
    """Run a whole survey on a local chain, and compare its estimates with the truth."""
    cli = Invocation.of(context)
    if out is not None:
        make_private_folder(out)
    with cli.terminal.progress() as progress:
        running = vdp.run_demo(
            roster=roster,
            schema=schema,
            survey=survey,
            respondents=respondents,
            seed=seed,
            prover=cli.prover,
            progress=progress,
        )
        done = cli.cleanup.enter_context(running)
    lines = list(_report_lines(done.report))
    if out is not None:
        _keep(done, out)
        lines.append(f"The results and responses are in {out}.")
    cli.terminal.result(done.report.to_json(), *lines)


def _keep(done: Demo, out: Path) -> None:
    """Only what is public: the parties' homes go when the demo ends."""
    write_bytes(out / "results.json", json.dumps(done.report.to_json(), indent=2).encode())
    write_bytes(
        out / "verification_key.json", json.dumps(done.chain.verifying_key.to_snarkjs()).encode()
    )
    done.chain.deployment.save(out / "deployment.json")
    for number, response in enumerate(done.responses, 1):
        response.save(out / "responses" / f"{number:04}.json")


def _report_lines(report: DemoReport) -> Iterator[str]:
    from vdp_chain.cli.results_lines import results_lines

    responses = report.results.responses
    yield ""
    yield from results_lines(report.results, report.truths)
    yield ""
    for cause, count in report.excluded.items():
        yield f"Left out: {count:,} of {report.enrolled:,} {_EXCLUSIONS[cause]}."
    if responses:
        yield f"Rewards:  all {responses:,} arrived, {report.currency.format(report.paid)} in total."
        yield f"Gas:      {report.gas_per_response:,} a response, in {counted(report.transactions, 'transaction')}."
        yield (
            f"Proving:  {report.proving_seconds:.1f} s on {counted(report.cores, 'core')}, "
            f"or {report.proving_seconds / responses:.2f} s a response."
        )
    yield from (f"Note: {note}" for note in report.notes)
