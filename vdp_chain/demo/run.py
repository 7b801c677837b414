"""Plays every party through one survey, each from a home of its own."""

import contextlib
import dataclasses
import random
import secrets
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from eth_account.signers.local import LocalAccount

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.deployment.deploying import deploy
from vdp_chain.chain.devnet import devnet
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.accounts import account_from_key, development_account
from vdp_chain.chain.submission import Submission, submit
from vdp_chain.demo.inputs import EXAMPLES, Example, Inputs
from vdp_chain.demo.report import DemoReport
from vdp_chain.demo.sealing import ending_after
from vdp_chain.demo.trustees import DemoTrustees, demo_trustees
from vdp_chain.demo.truth import true_breakdown, truth_of
from vdp_chain.errors import VdpError
from vdp_chain.indexer.index import Index
from vdp_chain.issuer.issuer import Issuer
from vdp_chain.protocol.defaults import (
    BUDGET,
    LEAST_CROWD,
    MAX_BATCH,
    QUESTION_LIMIT,
    RESPONSE_LIMIT,
)
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.questions.reading import total_epsilon
from vdp_chain.protocol.questions.replies import Answers, replies_to
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.proving.prover import Prover, usable_cores
from vdp_chain.results.html.pages import report_html
from vdp_chain.roster.reader import Person
from vdp_chain.storage.files import PathLike
from vdp_chain.storage.vault import GeneratedPassphrase
from vdp_chain.surveyor.surveyor import Surveyor
from vdp_chain.wallet.review.review import Consent
from vdp_chain.wallet.wallet import Wallet

EXAMPLE = EXAMPLES / "anes96"

#: Hears a stage's name, and how much of how much is done.
Progress = Callable[[str, int, int], None]

#: The demo's holders agree to whatever a survey asks of them.
CONSENTS: tuple[Consent, ...] = ("eligibility", "same-answer", "trustees")

_EXCLUSIONS = {"ineligible", "missing-value"}
_PLENTY = 2**200


@dataclass(frozen=True)
class Demo:
    """A finished demo, whose chain and parties last until its block ends."""

    report: DemoReport
    chain: Chain
    node_url: str
    folder: Path
    issuer: Issuer
    publisher: LocalAccount
    index: Index
    survey_file: SurveyFile
    survey: int
    responses: tuple[Response, ...]
    #: Those who answered, each with their wallet.
    respondents: dict[Person, Wallet]
    #: What each of those said, before the noise.
    answers: dict[Person, Answers] = dataclasses.field(repr=False)
    #: Only a sealed survey has them.
    trustees: DemoTrustees | None = None

    def report_page(self) -> str:
        """The survey's results as one HTML file, by a sealed survey's first table."""
        by = next((table.id for table in self.report.results.survey.tables), None)
        return report_html(self.index.report(self.survey, by=by))


@contextlib.contextmanager
def run_demo(
    *,
    roster: PathLike | None = None,
    schema: PathLike | None = None,
    survey: PathLike | None = None,
    respondents: int = 100,
    seed: int | None = None,
    prover: Prover | None = None,
    progress: Progress = lambda stage, done, total: None,
    example: Example = "anes96",
    answers: PathLike | None = None,
    sealed: bool = False,
) -> Iterator[Demo]:
    """Run a whole survey on a new local chain, which lasts until the block ends.

    Files left out are the example's, and `sealed` takes its sealed survey. A sealed survey's two
    trustees share, and its results are revealed. `seed` picks the sample, and never touches a secret.
    """
    inputs = Inputs.read(example, roster, schema, survey, answers, sealed=sealed)
    everyone, notes = list(inputs.people), list(inputs.notes)
    sample = random.Random(seed).sample(everyone, min(respondents, len(everyone)))  # noqa: S311
    if len(sample) < respondents:
        notes.append(f"The roster has only {len(sample):,} people, so all of them were enrolled.")
    file = _fitted(inputs, sample, notes)

    with contextlib.ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="vdp-demo-")))
        progress("Deploying", 0, 1)
        url = cleanup.enter_context(devnet()).url
        node = Node(url)
        chain = Chain(node, deploy(node, development_account(node), sealed=bool(file.sealed)))
        progress("Deploying", 1, 1)

        publisher = funded_account(node)
        issuer = Issuer.create(
            folder / "issuer", chain, GeneratedPassphrase(), publisher, inputs.schema
        )
        cleanup.callback(issuer.close)
        wallets = _enrol(chain, issuer, sample, folder, prover or Prover(), progress)
        issuer.publish(publisher)

        account = funded_account(node)
        trustees = cleanup.enter_context(demo_trustees(chain, folder)) if file.sealed else None
        live = chain.survey(open_survey(chain, account, file, issuer.id, trustees))
        notes += _lower_guards(wallets, live.survey)
        holders = dict(zip(sample, wallets, strict=True))
        answered = _answer(chain, live.survey.id, holders, inputs.people, progress)
        said = {person: inputs.people[person] for person in answered.responses}
        replies = {one: replies_to(live.survey.questions, each) for one, each in said.items()}
        if trustees is not None:
            trustees.reveal(account, live.survey.id, progress)
        paid = _check_rewards(chain, list(answered.responses.values()), live.state.reward)

        index = cleanup.enter_context(contextlib.closing(Index.in_home(folder / "indexer", chain)))
        index.catch_up()
        report = DemoReport(
            results=index.results(live.survey.id),
            truths=tuple(
                truth_of(question, list(said), list(replies.values()))
                for question in live.survey.questions
            ),
            enrolled=len(sample),
            excluded=dict(answered.excluded),
            currency=live.currency,
            paid=paid,
            gas_used=sum(submission.gas_used for submission in answered.submissions),
            transactions=sum(len(submission.transactions) for submission in answered.submissions),
            proving_seconds=answered.seconds,
            cores=usable_cores(),
            notes=tuple(notes),
            breakdowns=tuple(
                true_breakdown(live.survey, table, breakdown, replies)
                for table in live.survey.tables
                if (breakdown := index.report(live.survey.id, by=table.id).breakdown)
            ),
        )
        yield Demo(
            report=report,
            chain=chain,
            node_url=url,
            folder=folder,
            issuer=issuer,
            publisher=publisher,
            index=index,
            survey_file=file,
            survey=live.survey.id,
            responses=tuple(answered.responses.values()),
            respondents={person: holders[person] for person in answered.responses},
            answers=said,
            trustees=trustees,
        )


def funded_account(node: Node) -> LocalAccount:
    """Make a new account on the demo's chain, and give it more ether than it can spend."""
    account = account_from_key(secrets.token_bytes(32))
    node.request("anvil_setBalance", account.address, hex(_PLENTY))
    return account


def open_survey(
    chain: Chain,
    account: LocalAccount,
    file: SurveyFile,
    issuer: int,
    trustees: DemoTrustees | None,
) -> int:
    """Open a survey, with both trustees' acceptances if it is sealed, and give its number."""
    surveyor = Surveyor(chain, account)
    draft = trustees.draft(surveyor, file, issuer) if trustees else surveyor.draft(file, issuer)
    return surveyor.open(draft).survey


def _fitted(inputs: Inputs, sample: Sequence[Person], notes: list[str]) -> SurveyFile:
    """Change the survey so that its results come as soon as everyone has answered."""
    file = inputs.survey
    if file.sealed is None:
        # Nobody in a demo has anything to hide, so its responses needn't wait for a mix.
        return file.model_copy(update={"hide_among": 1})
    responses = min(inputs.eligible_among(sample), file.max_responses)
    if responses < file.sealed.min_group:
        notes.append(f"The demo lowered min_group to {responses}, so that there are results.")
    return ending_after(file, responses)


def _enrol(
    chain: Chain,
    issuer: Issuer,
    sample: Sequence[Person],
    folder: Path,
    prover: Prover,
    progress: Progress,
) -> list[Wallet]:
    wallets: list[Wallet] = []
    for invitation in issuer.invite(sample):
        wallet = Wallet(folder / f"holder-{len(wallets)}", GeneratedPassphrase(), prover=prover)
        request = wallet.request(chain, issuer.id, invitation.code)
        wallet.import_credential(chain, issuer.issue(request))
        wallets.append(wallet)
        progress("Enrolling", len(wallets), len(sample))
    return wallets


def _lower_guards(wallets: Sequence[Wallet], survey: Survey) -> Iterator[str]:
    """Raise the wallets' limits to fit the survey, and note where real wallets would refuse."""
    if survey.mixing:
        yield (
            "The demo pays and counts at once because it plays everyone itself, so it sets "
            "hide_among = 1. Real wallets refuse that, and real responses wait for a mix."
        )
    if len(wallets) < LEAST_CROWD:
        yield f"By default a real wallet would refuse: the crowd is below {LEAST_CROWD}."
    highest = max(question.epsilon for question in survey.questions)
    signed, own = total_epsilon(survey.signed), total_epsilon(survey.reported)
    # Sealed answers count towards no total.
    is_over_a_total = survey.sealing is None and (signed > BUDGET or own > RESPONSE_LIMIT)
    if highest > QUESTION_LIMIT or is_over_a_total:
        yield "By default a real wallet would refuse: the survey's ε is above its limits."
        for wallet in wallets:
            wallet.set_budget(total=signed, question_limit=highest, response_limit=own)


@dataclass
class _Answered:
    responses: dict[Person, Response] = dataclasses.field(default_factory=dict)
    excluded: Counter[str] = dataclasses.field(default_factory=Counter)
    submissions: list[Submission] = dataclasses.field(default_factory=list)
    seconds: float = 0


def _answer(
    chain: Chain,
    survey: int,
    wallets: dict[Person, Wallet],
    answers: dict[Person, Answers],
    progress: Progress,
) -> _Answered:
    """Everyone proves, on all cores; then a relayer submits the responses in batches."""
    relayer, answered = funded_account(chain.node), _Answered()

    def answer(person: Person) -> Response | VdpError:
        try:
            return wallets[person].answer(
                chain,
                survey,
                answers=answers[person],
                relayer=relayer.address,
                accept=CONSENTS,
                min_crowd=1,
            )
        except VdpError as refusal:
            if refusal.code not in _EXCLUSIONS:
                raise
            return refusal

    room, started = chain.surveys.state(survey).room, time.perf_counter()
    progress("Proving", 0, len(wallets))
    pool = ThreadPoolExecutor(usable_cores())
    try:
        outcomes = zip(wallets, pool.map(answer, wallets), strict=True)
        for done, (person, outcome) in enumerate(outcomes, 1):
            if isinstance(outcome, VdpError):
                answered.excluded[outcome.code] += 1
            else:
                answered.responses[person] = outcome
            progress("Proving", done, len(wallets))
            if len(answered.responses) == room and done < len(wallets):
                answered.excluded["survey-full"] = len(wallets) - done
                break
    finally:
        pool.shutdown(cancel_futures=True)
    answered.seconds = time.perf_counter() - started

    responses = list(answered.responses.values())
    for start in range(0, len(responses), MAX_BATCH):
        answered.submissions.append(submit(chain, relayer, responses[start : start + MAX_BATCH]))
        progress("Submitting", min(start + MAX_BATCH, len(responses)), len(responses))
    return answered


def _check_rewards(chain: Chain, responses: Sequence[Response], reward: int) -> int:
    """Check that each recipient, being a fresh address, holds exactly one reward. Give the sum."""
    balances = [chain.node.balance(response.recipient) for response in responses]
    if unpaid := sum(balance != reward for balance in balances):
        raise VdpError("reward-missing", f"{unpaid} of the rewards didn't arrive.")
    return sum(balances)
