"""The gas of a survey whose responses come one by one, from a relayer's receipts and by the plan.

Only the proofs are stubbed: the relayer, the surveys contract and the payments are real. While the
responses arrive, the batch verifier accepts anything. Each batch's receipt is then raised by what
the real verifier adds to a batch of that size, which is measured with real proofs.
"""

import argparse
import contextlib
import random
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import vdp_chain as vdp
from tools.bulk_responses import proofs_unchecked, relay_over_time, stub_the_verifier
from tools.gas_meters import Meter
from tools.local_chain import longest_survey, register_issuer, undoing
from tools.statements import address_named, response_with, varied_holder
from vdp_chain.chain.sending.payer import send
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Proof
from vdp_chain.protocol.relaying.mixing import last_mix_at

MOST_GAS, MOST_ERROR = 160_000, 0.1

#: The last response comes at least this long before the last mix.
_LAST_ARRIVAL_SECONDS = 60


def survey_file(
    responses: int, days: int, hide_among: int | None, batch_wait: str | None = None
) -> vdp.SurveyFile:
    """Give a survey of 52 answers with these terms."""
    return longest_survey(
        max_responses=responses, closes=f"{days}d", hide_among=hide_among, batch_wait=batch_wait
    )


@dataclass(frozen=True)
class Batch:
    """One transaction's count of responses, and its gas."""

    size: int
    gas: int


class Trial:
    """One survey, on a new deployment."""

    def __init__(self, node: vdp.Node, file: vdp.SurveyFile) -> None:
        self._node, self._account = node, vdp.development_account(node)
        chain = self._chain = vdp.Chain(node, vdp.deploy(node, self._account))
        self._status, self._prover = StatusList(file.max_responses), vdp.Prover()
        register_issuer(chain, self._account, self._status)
        self.plan = vdp.plan_survey(file, vdp.PlanSetting.on_chain(chain, 1, file))
        surveyor = vdp.Surveyor(chain, self._account)
        self._survey = chain.surveys.state(surveyor.open(surveyor.draft(file, 1)).survey)

    def batches(self, seed: int) -> list[Batch]:
        """Relay the survey's responses, and give each batch with the gas that real proofs would take."""
        # A real one, so that the calldata costs the same.
        first = self._response(0, None)
        with undoing(self._node), proofs_unchecked(self._chain):
            stubbed = self._relay(first.proof, seed)
        sizes = {each.size for each in stubbed}
        real = [first, *(self._response(serial, None) for serial in range(1, max(sizes)))]
        verifying = {size: self._verifying_gas(real[:size]) for size in sizes}
        return [Batch(each.size, each.gas + verifying[each.size]) for each in stubbed]

    def _relay(self, proof: Proof, seed: int) -> list[Batch]:
        survey, draw = self._survey, random.Random(seed)  # noqa: S311
        span = (survey.now + 1, last_mix_at(survey.closes_at) - _LAST_ARRIVAL_SECONDS)
        times = sorted(draw.randrange(*span) for _ in range(survey.max_responses))
        arrivals = ((time, self._response(serial, proof)) for serial, time in enumerate(times))
        with (
            tempfile.TemporaryDirectory() as name,
            contextlib.closing(
                vdp.Relayer(Path(name, "queue.db"), self._chain, self._account)
            ) as relayer,
        ):
            relay_over_time(self._node, relayer, arrivals)
        sizes = Counter(log.transaction for _, log in self._chain.surveys.accepted(survey.id))
        if sizes.total() != survey.max_responses:
            raise RuntimeError(f"only {sizes.total()} responses were counted")
        meter = Meter(self._node)
        return [Batch(size, meter.gas_of(transaction)) for transaction, size in sizes.items()]

    def _response(self, serial: int, stand_in: Proof | None) -> vdp.Response:
        payees = Payees(address_named(serial), self._account.address)
        statement = varied_holder(serial).statement(self._survey.inputs, self._status, payees)
        proof = stand_in or self._prover.prove(self._chain.version.circuit, statement)
        return response_with(self._survey.id, payees, statement, proof)

    def _verifying_gas(self, responses: list[vdp.Response]) -> int:
        call = self._chain.surveys.submit_batch(responses)
        with undoing(self._node):
            real = send(self._node, self._account, call).gas_used
        with undoing(self._node):
            stub_the_verifier(self._chain)
            return real - send(self._node, self._account, call).gas_used


def main() -> int:
    """Print the measured and the planned gas. Fail if they differ too much, or the gas is too high."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--responses", type=int, default=1_200)
    parser.add_argument("--days", type=int, default=14)
    parser.add_argument("--hide-among", type=int)
    parser.add_argument("--batch-wait", help="for a survey with --hide-among 1")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()

    with vdp.devnet() as devnet:
        file = survey_file(given.responses, given.days, given.hide_among, given.batch_wait)
        trial = Trial(vdp.Node(devnet.url), file)
        batches = trial.batches(given.seed)
    sizes, cost = [each.size for each in batches], trial.plan.to_json()["cost"]
    paid = sum(each.gas for each in batches) / given.responses
    error = cost["gas_per_response"] / paid - 1
    print(
        f"{given.responses:,} responses of {trial.plan.answers} answers went in {len(sizes):,} "
        f"batches of {min(sizes)} to {max(sizes)}, at {paid:,.0f} gas each.\n"
        f"The plan gave {cost['batches']:,} batches and {cost['gas_per_response']:,} gas: {error:+.1%}."
    )
    is_usual = given == parser.parse_args(["--seed", str(given.seed)])
    return int(abs(error) > MOST_ERROR or (is_usual and paid > MOST_GAS))


if __name__ == "__main__":
    sys.exit(main())
