"""vdp demo."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import vdp_chain as vdp
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.cli.runtime.settings import UsageError
from vdp_chain.errors import VdpError
from vdp_chain.storage.files import make_private_folder, write_bytes

if TYPE_CHECKING:
    from vdp_chain.demo.hosting import DemoHost, Guest
    from vdp_chain.demo.run import Demo

commands = Commands()


@commands.command()
def demo(
    cli: Invocation,
    example: Annotated[
        Literal["anes96", "health"],
        typer.Option(help="The 1996 US electorate, or a whole health questionnaire."),
    ] = "anes96",
    sealed: Annotated[
        bool, typer.Option("--sealed", help="Run the example's sealed survey, with two trustees.")
    ] = False,
    roster: Annotated[
        Path | None, typer.Option(help="This and the next three replace the example's files.")
    ] = None,
    schema: Annotated[Path | None, typer.Option()] = None,
    survey: Annotated[Path | None, typer.Option()] = None,
    answers: Annotated[
        Path | None, typer.Option(help="Each person's own answers, by the roster's id.")
    ] = None,
    respondents: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many people to draw.")
    ] = 100,
    seed: Annotated[
        int | None, typer.Option(metavar="S", help="Picks the sample, and never the noise.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the report, the results and the responses here."),
    ] = None,
    serve: Annotated[
        bool, typer.Option("--serve", help="Then keep running, and invite you to answer too.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="For --serve. 0 picks a free one.")
    ] = 0,
) -> None:
    """Run a whole survey on a local chain, and compare its estimates with the truth."""
    from vdp_chain.chain.devnet import free_port
    from vdp_chain.cli.render.demo_lines import demo_lines

    # Whatever can be refused is refused now, and not after minutes of proving.
    if port and not serve:
        raise UsageError("--port is only for --serve.")
    free_port(port)
    if out is not None and any(out.glob("responses/*.json")):
        raise VdpError(
            "file-exists",
            f"{out} already holds responses, which would pass for this run's. Choose another --out.",
        )
    report = make_private_folder(out or cli.settings.home / "demo").absolute() / "report.html"

    with cli.terminal.progress() as progress:
        running = vdp.run_demo(
            example=example,
            answers=answers,
            sealed=sealed,
            roster=roster,
            schema=schema,
            survey=survey,
            respondents=respondents,
            seed=seed,
            prover=vdp.Prover(command=cli.settings.prover),
            progress=progress,
        )
        done = cli.cleanup.enter_context(running)
    write_bytes(report, done.report_page().encode())
    document = done.report.to_json() | {"report": str(report)}
    lines = [*demo_lines(done.report), f"Report:   {report}"]
    if out is not None:
        _keep(done, out)
        lines.append(f"The results and responses are in {out}.")
    if serve:
        _host(cli, cli.cleanup.enter_context(vdp.serving_demo(done, port)), document, lines)
    else:
        cli.terminal.result(document, *lines, "To answer in your own browser, add --serve.")


def _host(cli: Invocation, host: DemoHost, document: dict[str, Any], lines: list[str]) -> None:
    def announce(guest: Guest) -> None:
        cli.terminal.note(
            f"A guest joined, and survey {guest.survey} is open to them. "
            f"Once they have answered, its results are at {guest.results_url}",
            f"For another guest, in a private window or another browser: {guest.next_link}",
        )

    with contextlib.suppress(KeyboardInterrupt):
        cli.terminal.result(
            document | {"url": host.url, "link": host.link},
            *lines,
            "",
            f"The results are at {host.url} until you press Ctrl-C.",
            "A fresh survey is open. To answer it as one of these people, open this in your browser:",
            f"  {host.link}",
        )
        host.run(announce)


def _keep(done: Demo, out: Path) -> None:
    """Save what is public of a demo. The parties' homes go when it ends."""
    write_bytes(out / "results.json", json.dumps(done.report.to_json(), indent=2).encode())
    write_bytes(out / "results.csv", vdp.results_csv(done.report.results))
    write_bytes(
        out / "verification_key.json", json.dumps(done.chain.verifying_key.to_snarkjs()).encode()
    )
    done.chain.deployment.save(out / "deployment.json")
    for number, response in enumerate(done.responses, 1):
        response.save(out / "responses" / f"{number:04}.json")
