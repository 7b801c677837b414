"""vdp survey reveal."""

import dataclasses

import vdp_chain as vdp
from vdp_chain.cli.runtime.command_group import Commands
from vdp_chain.cli.runtime.invocation import Invocation, SharePaths, SurveyId
from vdp_chain.cli.runtime.settings import UsageError
from vdp_chain.text import counted

commands = Commands()


@commands.command()
def reveal(cli: Invocation, survey: SurveyId, share: SharePaths = None) -> None:
    """Publish a sealed survey's results and tables, for everyone and for good."""
    if len(share or ()) != 2:
        raise UsageError("Give --share twice, with each trustee's file.")
    shares = list(map(vdp.Share.load, share or ()))
    live = cli.chain.survey(survey)

    def confirm() -> None:
        sealing = live.survey.sealing
        if sealing and not sealing.public_results and not live.state.revealed:
            cli.terminal.warn(
                [
                    "The survey didn't tell holders that its results would be public. To read them "
                    f"without publishing, run `vdp results {survey}` with the same shares."
                ]
            )
        tables = ", ".join(table.id for table in live.survey.tables)
        cli.terminal.confirm(
            f"Publish the results of survey {survey}{tables and f', with its tables by {tables}'}? "
            f"Anyone can then read them, for good. The gas is paid from {cli.account.address}."
        )

    done = vdp.reveal(cli.chain, cli.payer, survey, shares, confirm=confirm)
    if done.sent_totals:
        outcome = f"Revealed survey {survey}, in {counted(len(done.transactions), 'transaction')}."
    elif done.pieces:
        outcome = f"Survey {survey} had been revealed already. Its tables are now posted too."
    else:
        outcome = f"Survey {survey} had been revealed already, so nothing was sent."
    cli.terminal.result(
        dataclasses.asdict(done), outcome, f"Anyone can run `vdp results {survey}`."
    )
