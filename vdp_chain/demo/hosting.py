"""Keeps a finished demo open to guests, who answer in their own browsers."""

import contextlib
import itertools
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from vdp_chain.demo.run import CONSENTS, Demo, funded_account
from vdp_chain.errors import VdpError
from vdp_chain.protocol.defaults import LEAST_CROWD
from vdp_chain.relayer.policy import RelayPolicy
from vdp_chain.relayer.relayer import Relayer
from vdp_chain.roster.reader import Person
from vdp_chain.storage.vault import GeneratedPassphrase
from vdp_chain.surveyor.surveyor import Surveyor
from vdp_chain.wallet.wallet import Wallet
from vdp_chain.web.app import Services
from vdp_chain.web.server import serving

#: How many of the demo's people answer each fresh survey, so that it has a result to change.
_COMPANIONS = 5
_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Guest:
    """What happened for one invitation."""

    survey: int
    results_url: str
    next_link: str


class DemoHost:
    """Plays the issuer and the surveyor. A credential can answer only surveys that open after it
    is published, so each guest who joins gets a fresh one."""

    def __init__(self, demo: Demo, url: str, relayer: Relayer) -> None:
        if not demo.respondents:
            raise VdpError(
                "nobody-eligible",
                "Nobody drawn could answer this survey, so no guest could either.",
            )
        self.url = url
        self._demo = demo
        self._relayer = relayer
        self._account = funded_account(demo.chain.node)
        # Someone who answered is known to be eligible.
        self._people = (
            Person(f"guest {secrets.token_hex(8)}", person.codes)
            for person in itertools.cycle(demo.respondents)
        )
        self._companions = itertools.cycle(demo.respondents)
        self._fill_crowd()
        self._welcomed = demo.issuer.status().issued
        #: The invitation that hasn't been used yet.
        self.link = self._invite()

    def step(self) -> Guest | None:
        """If the invitation has been used, open a survey for that guest and invite the next."""
        issued = self._demo.issuer.status().issued
        if issued == self._welcomed:
            return None
        demo, self._welcomed = self._demo, issued
        demo.issuer.publish(demo.publisher)
        surveyor = Surveyor(demo.chain, self._account)
        file = demo.survey_file.model_copy(update={"closes": "7d"})
        survey = surveyor.open(surveyor.draft(file, demo.issuer.id)).survey
        companions = min(_COMPANIONS, len(demo.respondents), file.max_responses - 1)
        for person in itertools.islice(self._companions, companions):
            self._answer(person, survey)
        self.link = self._invite()
        return Guest(survey, f"{self.url}/surveys/{survey}", self.link)

    def run(self, on_guest: Callable[[Guest], object]) -> None:
        """Until interrupted."""
        while True:
            if guest := self.step():
                on_guest(guest)
            time.sleep(_POLL_SECONDS)

    def _invite(self) -> str:
        issuer = self._demo.issuer
        (invitation,) = issuer.invite([next(self._people)])
        return f"{self.url}/wallet#issuer={issuer.id}&code={invitation.code}"

    def _fill_crowd(self) -> None:
        """A guest's wallet refuses a tiny crowd, so a small demo gets more members."""
        demo = self._demo
        lacking = LEAST_CROWD - demo.report.enrolled
        if lacking <= 0:
            return
        wallet = Wallet(demo.folder / "bystanders", GeneratedPassphrase())
        for invitation in demo.issuer.invite(list(itertools.islice(self._people, lacking))):
            demo.issuer.issue(wallet.request(demo.chain, demo.issuer.id, invitation.code))

    def _answer(self, person: Person, survey: int) -> None:
        chain, wallet = self._demo.chain, self._demo.respondents[person]
        # The demo's people agree to answer as often as guests come.
        wallet.set_budget(total=wallet.budget().total + chain.survey(survey).survey.epsilon)
        try:
            self._relayer.accept(
                wallet.answer(
                    chain,
                    survey,
                    answers=self._demo.answers[person],
                    relayer=self._relayer.address,
                    accept=CONSENTS,
                )
            )
        except VdpError as refusal:
            # Earlier guests may answer it too, and take the last places first.
            if refusal.code != "survey-full":
                raise


@contextlib.contextmanager
def serving_demo(demo: Demo, port: int = 0) -> Iterator[DemoHost]:
    """Serve the demo's results, wallet, enrolment and relayer on this machine until the block ends."""
    account, policy = funded_account(demo.chain.node), RelayPolicy(wait=0)
    relayer = Relayer.in_home(demo.folder / "relayer", demo.chain, account, policy)
    key = demo.chain.trusted_key(demo.folder)
    services = Services(demo.chain, demo.index, relayer=relayer, issuer=demo.issuer, key=key)
    with contextlib.closing(relayer), serving(services, port=port) as server:
        yield DemoHost(demo, server.url, relayer)
