"""One deployment, seen through one node."""

from vdp_chain.chain.abi import packaged
from vdp_chain.chain.contract import Contract
from vdp_chain.chain.deployment import Deployment, check_code, check_key_allowed
from vdp_chain.chain.node import Node, NodeError
from vdp_chain.chain.registry import Registry
from vdp_chain.chain.surveys import Surveys
from vdp_chain.chain.tokens import currency_at
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import Currency
from vdp_chain.protocol.live_survey import LiveSurvey, UnreadableSurvey
from vdp_chain.protocol.survey import Survey
from vdp_chain.proving.groth16 import VerifyingKey
from vdp_chain.proving.keys import ProvingKey


class Chain:
    """Checks on creation that the deployment is on this node's chain, with a key fit for it."""

    def __init__(self, node: Node, deployment: Deployment, *, allow_dev_key: bool = False) -> None:
        if node.chain_id != deployment.chain_id:
            raise VdpError(
                "wrong-chain",
                f"The deployment is on chain {deployment.chain_id}, but the node at {node.name} "
                f"serves chain {node.chain_id}. Check --rpc and --deployment.",
            )
        self.node = node
        self.deployment = deployment
        self.registry = Registry(node, deployment)
        self.surveys = Surveys(node, deployment)
        # From the chain, not the file: a file could give the development key another name.
        batch_verifier = Contract(
            node, packaged("BatchVerifier"), self.surveys.read("batchVerifier")
        )
        self.verifying_key = VerifyingKey(batch_verifier.read("verifyingKey"))
        check_key_allowed(self.verifying_key, node.chain_id, allow_dev_key=allow_dev_key)
        self._surveys: dict[int, tuple[Survey, Currency]] = {}
        self._checked_keys: set[str] = set()

    def survey(self, survey: int) -> LiveSurvey:
        state = self.surveys.state(survey)
        # By scope, because after a reorg the same id can be another survey.
        if state.inputs.scope not in self._surveys:
            opening = self.surveys.opening(state)
            schema = self.registry.registration(opening.terms.issuer).schema
            currency = currency_at(self.node, state.token)
            self._surveys[opening.scope] = Survey.read(opening, schema), currency
        asked, currency = self._surveys[state.inputs.scope]
        return LiveSurvey(asked, state, currency)

    def list_surveys(self) -> list[LiveSurvey | UnreadableSurvey]:
        """Anyone may open a survey, so one that makes no sense mustn't hide the others."""
        found: list[LiveSurvey | UnreadableSurvey] = []
        for survey in range(1, self.surveys.count() + 1):
            try:
                found.append(self.survey(survey))
            except NodeError:
                raise
            except VdpError as error:
                found.append(UnreadableSurvey(survey, error.message))
        return found

    def frozen_list(self, survey: Survey) -> StatusList:
        """The credentials that may answer, as the issuer's own events give them."""
        opening = survey.opening
        status = self.registry.status_list(opening.terms.issuer, opening.publication)
        if status.root != opening.status_root:
            raise VdpError(
                "wrong-status-root",
                f"Survey {survey.id} froze a status root that issuer {opening.terms.issuer}'s "
                "events don't give, so it may hide who can answer. Don't answer it.",
            )
        return status

    def check_contracts(self, key: ProvingKey) -> None:
        """Refuse a deployment that isn't vdp-chain's own contracts, made for this key."""
        if key.sha256 in self._checked_keys:
            return
        if key.verifying_key != self.verifying_key:
            raise VdpError(
                "unknown-key",
                "This deployment uses a proving key that isn't installed here, and a wallet "
                "proves only with a key that it knows.",
            )
        check_code(self.node, self.deployment, key)
        self._checked_keys.add(key.sha256)
