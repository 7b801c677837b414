"""The relayer's part in vdp wallet answer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import vdp_chain as vdp
from vdp_chain.cli.invocation import Invocation
from vdp_chain.text import moment

if TYPE_CHECKING:
    from vdp_chain.protocol.live_survey import LiveSurvey

#: Times are shown to the minute, which rounds them down.
_ROUNDING_SECONDS = 59


def fit_relayer(cli: Invocation, url: str, live: LiveSurvey) -> vdp.RelayerClient:
    """One that takes the survey. The holder is asked again if it hides less than the review said."""
    client = vdp.RelayerClient(url, cli.chain)
    client.check_takes(live)
    if warning := client.timing_warning(live):
        cli.terminal.warn([warning])
        cli.terminal.confirm("Send it through this relayer all the same?")
    return client


def hand_over(
    cli: Invocation, client: vdp.RelayerClient, response: vdp.Response, patience: float
) -> int | None:
    """Returns by when the relayer will send it, if that is too far off to watch for."""
    send_by, state = client.send(response), cli.chain.surveys.state(response.survey)
    if send_by is not None and (send_by := min(send_by, state.closes_at)) > state.now + patience:
        return send_by
    cli.terminal.note("The relayer has it. Watching the chain for it to be counted.")
    return None


def uncounted_line(send_by: int | None) -> str:
    if send_by is None:
        return (
            "It isn't counted yet. Check with `vdp wallet status`; if it stays so, answer again by "
            "another route."
        )
    return (
        "The relayer holds your response for a fuller batch, and says that it will send it by "
        f"{moment(send_by + _ROUNDING_SECONDS)}. You are paid then. Check with `vdp wallet status`; "
        "if it is still waiting after that, answer again by another route."
    )
