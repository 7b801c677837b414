"""One deployment, seen through one node."""

from typing import Literal

from vdp_chain.chain.abi import packaged
from vdp_chain.chain.contract import Contract
from vdp_chain.chain.deployment import Deployment, check_code, check_key_allowed
from vdp_chain.chain.issuers import IssuerProfile, UnusableIssuer, all_profiles, profile_of
from vdp_chain.chain.registry import Registry
from vdp_chain.chain.rpc.errors import NodeError, NodeRefusedError
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.surveys import Surveys
from vdp_chain.chain.tokens import currency_at
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import Currency
from vdp_chain.protocol.live_survey import LiveSurvey, UnreadableSurvey
from vdp_chain.protocol.survey import Survey
from vdp_chain.proving.groth16 import VerifyingKey
from vdp_chain.proving.keyring import Basis, Keyring
from vdp_chain.proving.keys import ProvingKey, development_key
from vdp_chain.storage.files import PathLike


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
        self._is_code_checked = False

    def survey(self, survey: int) -> LiveSurvey:
        state = self.surveys.state(survey)
        # By scope, because after a reorg the same id can be another survey.
        if state.inputs.scope not in self._surveys:
            opening = self.surveys.opening(state)
            schema = self.registry.registration(opening.terms.issuer).schema
            self._surveys[opening.scope] = Survey.read(opening, schema), self.currency(state.token)
        asked, currency = self._surveys[state.inputs.scope]
        return LiveSurvey(asked, state, currency)

    def currency(self, token: str) -> Currency:
        """For showing a survey's amounts. No token can make this fail."""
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

    def issuer(self, issuer: int) -> IssuerProfile:
        return profile_of(self.registry, issuer)

    def list_issuers(self) -> list[IssuerProfile | UnusableIssuer]:
        return all_profiles(self.registry)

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

    def check_code(self) -> None:
        """Refuse a deployment that isn't vdp-chain's own contracts, all made for one key."""
        if not self._is_code_checked:
            check_code(self.node, self.deployment, self.verifying_key)
            self._is_code_checked = True

    def check_contracts(self, key: ProvingKey) -> None:
        """As `check_code`, and that one key must be this."""
        if key.verifying_key != self.verifying_key:
            raise VdpError(
                "unknown-key",
                "This deployment's verifiers aren't those of the prover's key. A wallet proves "
                "only with a key that was verified or pinned: see `vdp keys --help`.",
            )
        self.check_code()

    def trusted_key(self, home: PathLike) -> ProvingKey:
        """The key to prove with here. One that is pinned but not yet stored is downloaded."""
        keyring, named = Keyring(home), self.deployment.key_hash
        key = keyring.find(self.verifying_key)
        if key is None and keyring.basis(named) is not None:
            if not any(known.sha256 == named and known.is_stored for known in keyring.known()):
                if self.deployment.key_url is None:
                    raise VdpError(
                        "no-key-url",
                        "The deployment's key is pinned, but its file isn't here, and the "
                        f"deployment doesn't say where it is. Run: vdp keys trust {named} --url SERVER",
                    )
                keyring.fetch(named, self.deployment.key_url)
            key = keyring.find(self.verifying_key)
            if key is None:
                raise VdpError(
                    "wrong-key",
                    "The deployment file names a key that you trust, but its contracts were made "
                    "for another. Don't use this deployment.",
                )
        if key is None:
            raise VdpError(
                "untrusted-key",
                "This deployment's proving key isn't trusted here, and a malformed key can leak "
                "your attributes.\nCheck it with `vdp keys verify KEY --ptau FILE`, or run `vdp keys "
                "trust HASH` with a hash from someone who has.",
            )
        self.check_contracts(key)
        return key

    def key_standing(self, home: PathLike | None) -> Basis | Literal["development", "unknown"]:
        """What the owner of `home` knows of the key that the contracts verify with."""
        if self.verifying_key == development_key().verifying_key:
            return "development"
        if home is None:
            return "unknown"
        key = Keyring(home).find(self.verifying_key)
        return (key and Keyring(home).basis(key.sha256)) or "unknown"
