"""One deployment, seen through one node."""

import functools
from collections.abc import Callable

from vdp_chain.chain.contracts.registry import Registration, Registry
from vdp_chain.chain.contracts.tokens import currency_at
from vdp_chain.chain.deployment.code_check import check_code
from vdp_chain.chain.deployment.deployment import Deployment
from vdp_chain.chain.deployment.key_trust import check_key_allowed, check_key_trusted, trusted_key
from vdp_chain.chain.history.history import History
from vdp_chain.chain.history.nullifiers import Nullifiers
from vdp_chain.chain.issuers import IssuerProfile, Profiles, UnusableIssuer
from vdp_chain.chain.rpc.errors import NodeError, NodeRefusedError
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.versions import VERSIONS
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import Currency
from vdp_chain.protocol.encoding.encoding import WritableEncoding
from vdp_chain.protocol.survey.live_survey import LiveSurvey, UnreadableSurvey
from vdp_chain.protocol.survey.survey import Opening, Survey, SurveyState
from vdp_chain.proving.keys import ProvingKey, has_development_powers
from vdp_chain.storage.files import PathLike


class Chain:
    """One deployment's contracts and history, as one node shows them.

    Creating it checks that the deployment is on this node's chain, with a key fit for it. `server`
    is a `vdp serve` to take indexed data from, which is checked against the contracts. What has
    been read is kept in `home`, whose trusted keys are the ones that a surveyor may escrow under.
    During a pass over the node's logs, `progress` hears how many blocks have been read, and how
    many there are at most.
    """

    _is_code_checked = False

    def __init__(
        self,
        node: Node,
        deployment: Deployment,
        *,
        allow_dev_key: bool = False,
        server: str | None = None,
        home: PathLike | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        if node.chain_id != deployment.chain_id:
            raise VdpError(
                "wrong-chain",
                f"The deployment is on chain {deployment.chain_id}, but the node at {node.name} "
                f"serves chain {node.chain_id}. Check --rpc and --deployment.",
            )
        self._bind(node, deployment, History(node, deployment, server, home, progress))
        self.nullifiers = Nullifiers(self.surveys, self.history)
        # From the chain, not the file: a file could give the development key another name.
        self.verifying_key = self.surveys.verifying_key()
        check_key_allowed(self.verifying_key, node.chain_id, allow_dev_key=allow_dev_key)
        self._surveys: dict[int, tuple[Survey, Currency]] = {}
        self._frozen: tuple[Opening, StatusList] | None = None
        self._home = home

    def survey(self, survey: int) -> LiveSurvey:
        """Read what a survey asks, and its state just now."""
        return self._live(self.surveys.state(survey), self.surveys.opening, self.currency)

    def read_survey(self, opening: Opening) -> Survey:
        """Decode an opening's questions against its issuer's schema."""
        return Survey.read(opening, self.registration_for(opening).schema, self.version.encoding)

    def registration_for(self, opening: Opening) -> Registration:
        """Give the key and schema of the issuer that an opening names."""
        return self.registry.registration(opening.terms.issuer, opening.issuer_key_hash)

    def currency(self, token: str) -> Currency:
        """Give the symbol and decimals for showing a token's amounts. No token can make it fail."""
        try:
            return currency_at(self.node, token)
        except NodeRefusedError:
            # A token can make a call fail in words of any node's choosing. If the node answers
            # another call, and then refuses this one again, the fault is the token's.
            self.surveys.count()
        try:
            return currency_at(self.node, token)
        except NodeRefusedError:
            return Currency(token, "base units", 0)

    def list_surveys(self) -> list[LiveSurvey | UnreadableSurvey]:
        """List every survey. Anyone may open one, so an unreadable one doesn't hide the others."""
        states = self.surveys.states(range(1, self.surveys.count() + 1))
        openings = self.surveys.openings({each.id: each.inputs.scope for each in states})
        currency = functools.cache(self.currency)
        found: list[LiveSurvey | UnreadableSurvey] = []
        for state in states:
            try:
                found.append(self._live(state, lambda each: openings[each.id], currency))
            except NodeError:
                raise
            except VdpError as error:
                found.append(UnreadableSurvey(state.id, error.message))
        return found

    def issuer(self, issuer: int) -> IssuerProfile:
        """Read an issuer's schema, publisher and current status list."""
        return Profiles(self.registry).of(issuer)

    def list_issuers(self) -> list[IssuerProfile | UnusableIssuer]:
        """List every registered issuer, with the reason for each that can't be used."""
        return Profiles(self.registry).listed(range(1, self.registry.count() + 1))

    def frozen_list(self, survey: Survey) -> StatusList:
        """Give the credentials that may answer, and refuse a list that lacks the frozen root."""
        opening = survey.opening
        if (frozen := self._frozen) is not None and frozen[0] == opening:
            return frozen[1]
        status = self.list_at(opening)
        if status.root != opening.status_root:
            raise VdpError(
                "wrong-status-root",
                f"Survey {survey.id} froze a status root that issuer {opening.terms.issuer}'s "
                "events don't give, so it may hide who can answer. Don't answer it.",
            )
        self._frozen = opening, status
        return status

    def list_at(self, opening: Opening, *, from_node: bool = False) -> StatusList:
        """Rebuild the status list as of the publication that an opening names.

        If it doesn't give the frozen root, that is the issuer's doing and not a server's.
        """
        status, root = None, opening.status_root
        try:
            status = self.registry.status_list(
                opening.terms.issuer, opening.publication, root, from_node=from_node
            )
        finally:
            if from_node or status is None or status.root != root:
                self._surveys.pop(opening.scope, None)
                self.surveys.check_logged(opening)
        return status

    @property
    def has_development_key(self) -> bool:
        """Whether the development key's maker could forge proofs for these contracts."""
        return has_development_powers(self.verifying_key)

    def check_code(self) -> None:
        """Refuse a deployment that isn't vdp-chain's own contracts, all made for one key."""
        if not self._is_code_checked:
            check_code(self.node, self.deployment, self.version, self.verifying_key)
            self._is_code_checked = True

    def check_takes_surveys(self) -> WritableEncoding:
        """Give the encoding of new surveys, or refuse a read-only protocol. It makes no request."""
        return self.version.check_writable("no survey is opened or extended on this deployment")

    def check_fit_for_escrow(self) -> None:
        """Refuse to escrow unless the protocol is writable, the code genuine and the key trusted.

        Whoever can forge proofs under the key could take the escrow.
        """
        self.check_takes_surveys()
        self.check_trusted()

    def check_trusted(self) -> None:
        """Refuse a deployment unless its code is genuine, and the home trusts its proving key."""
        self.check_code()
        check_key_trusted(self.verifying_key, self.version.circuit, self.deployment, self._home)

    def check_contracts(self, key: ProvingKey) -> None:
        """Refuse a deployment that isn't vdp-chain's own contracts, made for this very key."""
        if key.verifying_key != self.verifying_key:
            raise VdpError(
                "unknown-key",
                "This deployment's verifiers aren't those of the prover's key. A wallet proves "
                "only with a key that was verified or pinned: see `vdp keys --help`.",
            )
        self.check_code()

    def trusted_key(self, home: PathLike) -> ProvingKey | None:
        """Give the key to prove with here, once the contracts are known to be vdp-chain's and for it.

        A read-only protocol has none, and needs none.
        """
        if self.version.is_read_only:
            self.check_code()
            return None
        key = trusted_key(self.verifying_key, self.deployment, home)
        self.check_contracts(key)
        return key

    def _bind(self, node: Node, deployment: Deployment, history: History) -> None:
        """Make the contracts' bindings. It makes no request."""
        self.node = node
        self.deployment = deployment
        self.version = VERSIONS[deployment.protocol]
        self.history = history
        self.registry = Registry(node, deployment, history)
        self.surveys = self.version.surveys(node, deployment, history)

    def _live(
        self,
        state: SurveyState,
        opening_of: Callable[[SurveyState], Opening],
        currency_of: Callable[[str], Currency],
    ) -> LiveSurvey:
        # By scope, because after a reorg the same id can be another survey.
        if (scope := state.inputs.scope) not in self._surveys:
            self._surveys[scope] = self.read_survey(opening_of(state)), currency_of(state.token)
        asked, currency = self._surveys[scope]
        return LiveSurvey(asked, state, currency)
