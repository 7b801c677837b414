"""Runs every check on one survey, at one block."""

from collections.abc import Callable, Sequence
from typing import Any

from vdp_chain.audit.evidence import Evidence, check_published
from vdp_chain.audit.findings import Audit, Check, check
from vdp_chain.audit.money import check_money
from vdp_chain.audit.published import Comparison, load_published, version_of
from vdp_chain.audit.responses import check_histograms, check_responses
from vdp_chain.audit.sealed import SealEvidence, check_commitments, examine_seal
from vdp_chain.audit.terms import check_issuer, check_terms, check_wording
from vdp_chain.chain.connection import Chain
from vdp_chain.chain.deployment.key_trust import trust_in
from vdp_chain.chain.rpc.errors import NodeError, chain_moved
from vdp_chain.chain.sealed_surveys import has_sealed_surveys
from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.share import Share
from vdp_chain.protocol.survey.survey import Opening, Survey
from vdp_chain.proving.keys import development_verifying_key
from vdp_chain.storage.files import PathLike
from vdp_chain.text import quoted

_KEY_LIMITS = {
    "development": "That nobody forged proofs. This is the development key, and whoever made it can.",
    "verified": (
        "Who made the key. It was verified here against the circuit, but if all its contributors "
        "kept their secrets, together they can forge proofs."
    ),
    "pinned": "Who made the key, or that it is the circuit's: it is only pinned here by its hash.",
    "unknown": (
        "Who made the key, or that it is a key of vdp-chain's circuit at all. Proofs were checked "
        "with the key on chain. Run `vdp keys verify KEY --ptau F` to tie it to the circuit."
    ),
}
_DEVELOPMENT_POWERS = (
    "That nobody forged proofs. The key comes from the development key's powers of tau, and "
    "whoever made those can."
)
_SELF_REPORTED = (
    "That any self-reported answer came from the truth. Its proof shows only that it came from one "
    "of the question's options, with noise that the holder couldn't choose."
)
_VERSION_1_RESULTS = (
    "That the file's intervals cover 95% of the time. It holds version 1 results, whose intervals "
    "are too narrow where few people count in a figure. `vdp results` gives sound ones."
)
_LIMITS = (
    "That the issuer signed true values, for real people, one credential each.",
    "That a question's free text means what it really asks. Read both with `vdp survey show`.",
    "That nobody abstained after seeing their noise, and that no relayer dropped responses.",
    "Each single payment, which follows from the checked code; or that a token is honest.",
    "That the node shows the real chain, and all credits. Run it again with another node.",
)


def audit_survey(
    chain: Chain,
    survey: int,
    *,
    against: PathLike | None = None,
    shares: Sequence[Share] = (),
    home: PathLike | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Audit:
    """Check a survey with nothing but a node, and `against` a file of published results.

    A mismatch is a failed check in the result. It raises only if the node can't give the evidence.
    Keys that were verified in `home` count as such. `progress` hears how many proofs are done.
    With both trustees' `shares`, it checks a sealed survey's totals and rows before any reveal.
    """
    published = None if against is None else load_published(against)
    contract, finalized = chain.surveys, chain.node.finalized()
    at = chain.node.block()
    chain.history.scan.expects_responses = True
    # State comes first: a node keeps it only for recent blocks, and the proofs can take long.
    state = contract.state(survey, at.hash)
    scheme = chain.version.scheme
    words = scheme.encoding.unpack(state.inputs)
    histograms = contract.histograms(survey, scheme.counted_slots(words), at.hash)
    money = check_money(chain, state, at)
    opening = contract.opening(state)
    terms = check_terms(opening, contract.extensions(survey, at.number), state)
    if not terms.ok and chain.history.server is not None:
        # The contract doesn't count extensions, so a server could hide one to fail the audit.
        raise chain.history.lacks(f"the extensions of survey {survey}")
    asked = _read(chain, opening)
    seal = None
    if shares or has_sealed_surveys(chain):
        seal = examine_seal(chain, asked, state, at, shares)
        if published is not None:
            _require_figures(published, seal, survey, is_opened=bool(shares) or state.revealed)
    recount, proofs, nullifiers = check_responses(chain, state, progress)

    checks = [
        _check_contracts(chain),
        _check_key(chain),
        terms,
        check_issuer(chain, opening, state.responses),
        check_wording(asked) if isinstance(asked, Survey) else check("wording", "", [str(asked)]),
        proofs,
        nullifiers,
        *(
            [check_commitments(recount.commitments, seal.commitments), *seal.checks]
            if seal
            else [check_histograms(recount, histograms)]
        ),
        money,
    ]
    trust = trust_in(chain.verifying_key, chain.version.circuit, home)
    limits = [_KEY_LIMITS[trust], *(seal.limits if seal else ()), *_LIMITS]
    if chain.history.server is not None:
        limits.append("That the server named every credit. Run it again without --server.")
    if words.reported:
        limits.append(_SELF_REPORTED)
    if trust != "development" and chain.has_development_key:
        limits.insert(0, _DEVELOPMENT_POWERS)
    if published is not None:
        comparison = Comparison()
        evidence = Evidence(chain.deployment, scheme, asked, state, recount, at, finalized, seal)
        checks.append(check_published(published, evidence, comparison))
        if version_of(published) == 1:
            limits.append(_VERSION_1_RESULTS)
        if comparison.unchecked:
            keys = ", ".join(map(quoted, sorted(comparison.unchecked)[:20]))
            limits.append(f"What the file says under keys that aren't results: {keys}.")
    if not chain.node.is_canonical(at.number, at.hash):
        raise chain_moved()
    return Audit(
        chain_id=chain.deployment.chain_id,
        contract=contract.address,
        block=at.number,
        survey=survey,
        responses=state.responses,
        checks=tuple(checks),
        not_established=tuple(limits),
    )


def _require_figures(
    published: dict[str, Any], seal: SealEvidence, survey: int, *, is_opened: bool
) -> None:
    """Raise if the file's figures are still sealed, since that is no verdict on the file."""
    if not is_opened:
        raise VdpError(
            "sealed",
            f"Survey {survey} is still sealed, so a results file can be checked only with both "
            "trustees' --share files.",
        )
    if seal.why_no_rows and published.keys() & {"by", "weights"}:
        raise seal.why_no_rows


def _read(chain: Chain, opening: Opening) -> Survey | VdpError:
    try:
        return chain.read_survey(opening)
    except NodeError:
        raise
    except VdpError as error:
        return error


def _check_contracts(chain: Chain) -> Check:
    problems = []
    try:
        chain.check_code()
    except VdpError as error:
        if error.code != "unknown-contract":
            raise
        problems.append(error.message)
    claim = "vdp-chain's own code made them all, for one key and for each other."
    return check("contracts", claim, problems)


def _check_key(chain: Chain) -> Check:
    """Check that file and chain agree on whether the key is the development one.

    `Chain` has already refused a key with no contribution.
    """
    circuit, problems = chain.version.circuit, []
    is_development = chain.verifying_key == development_verifying_key(circuit)
    if is_development != (chain.deployment.key_hash == circuit.development_key_hash):
        problems.append(
            "The chain has the development key, but the deployment file names another."
            if is_development
            else "The deployment file names the development key, but the chain has another."
        )
    kind = (
        "the development key, as the deployment file says"
        if is_development
        else "not the development key"
    )
    return check("key", f"The key on chain has had a contribution, and is {kind}.", problems)
