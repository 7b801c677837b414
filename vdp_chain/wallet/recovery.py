"""Finds answers on chain that the ledger lacks: those of a later or another copy of the wallet."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from vdp_chain.chain.connection import Chain
from vdp_chain.errors import VdpError
from vdp_chain.protocol.statement import nullifier_of
from vdp_chain.protocol.survey import SurveyState
from vdp_chain.storage.documents import Document
from vdp_chain.storage.files import MIB
from vdp_chain.wallet.ledger import charges_for, reported_epsilon
from vdp_chain.wallet.state import Entry, Holding, WalletState
from vdp_chain.wallet.store import WalletStore
from vdp_chain.wallet.true_values import forget_settled


class _Searched(Document):
    """Ended surveys that needn't be read again. Losing it costs only time."""

    KIND: ClassVar[str] = "search record"
    SIZE_LIMIT: ClassVar[int] = 16 * MIB
    PRIVATE: ClassVar[bool] = True

    marks: frozenset[str] = frozenset()


def recover_answers(chain: Chain, store: WalletStore, *, skip: int | None = None) -> WalletState:
    """The wallet's state, once every answer that the chain has counted is in its ledger.

    It reads all the responses to all its issuers' surveys, answered or not, and compares the
    nullifiers here. So the node learns nothing of which are the wallet's. From the same reading it
    erases the true values of each response that is final, or whose survey has ended.
    """
    state, record = store.read(), store.path.with_name("searched.json")
    before = _marks_in(record)
    marks = set(before)
    now, finalized = chain.node.now(), chain.node.finalized()
    settled: dict[int, bool] = {}
    for survey, held in _surveys_for(chain, state):
        scope = survey.inputs.scope
        settled[scope] = survey.status != "open"
        if survey.id == skip or not survey.responses or _mark(state, survey, held) in marks:
            continue
        mine = {nullifier_of(holding.secret, scope).to_bytes(32): holding for holding in held}
        events = chain.surveys.accepted(survey.id)
        found = [
            (mine[each.nullifier], log.block) for each, log in events if each.nullifier in mine
        ]
        for holding, block in found[:1]:
            settled[scope] |= finalized is not None and block <= finalized.number
            if state.entry_for(scope) is None:
                state = _enter(chain, store, survey, holding)
        if survey.status != "open":
            marks.add(_mark(state, survey, held))
    if marks != before:
        with contextlib.suppress(VdpError):
            _Searched(marks=frozenset(marks)).save(record)
    # A survey that isn't on this deployment goes by the deadline that it had.
    return forget_settled(store, state, lambda scope, ends: settled.get(scope, now >= ends))


def _surveys_for(chain: Chain, state: WalletState) -> Iterator[tuple[SurveyState, list[Holding]]]:
    """Each survey of the wallet's issuers, oldest first, with the secrets that could answer it."""
    numbers = range(1, chain.surveys.count() + 1)
    if not numbers:
        return
    issuers, by_key = chain.registry.count(), dict[int, list[Holding]]()
    for holding in state.holdings:
        issuer = holding.issuer
        if issuer == chain.registry.ref(issuer.id) and issuer.id <= issuers:
            by_key.setdefault(chain.registry.state(issuer.id).key_hash, []).append(holding)
    for survey in map(chain.surveys.state, numbers if by_key else ()):
        if held := by_key.get(survey.inputs.issuer_key_hash):
            yield survey, held


def _enter(chain: Chain, store: WalletStore, survey: SurveyState, holding: Holding) -> WalletState:
    with store.locked() as state:
        if state.entry_for(survey.inputs.scope) is None:
            asked = chain.version.encoding.unpack(survey.inputs)
            entry = Entry(
                scope=survey.inputs.scope,
                contract=chain.surveys.address,
                survey=survey.id,
                issuer=holding.issuer,
                commitment=holding.commitment,
                charges=charges_for(state, holding, asked.words),
                reported_epsilon=reported_epsilon(asked),
            )
            state = state.with_entry(entry)
            store.write(state)
    return state


def _mark(state: WalletState, survey: SurveyState, held: list[Holding]) -> str:
    """It hashes the secrets, so it shows nothing. A new secret or an older ledger changes it."""
    scope = survey.inputs.scope
    facts = (scope, survey.responses, state.entry_for(scope) is not None)
    numbers = (*facts, *sorted(holding.secret for holding in held))
    encoded = b"".join(number.to_bytes(32) for number in numbers)
    return hashlib.sha256(b"vdp-chain searched" + encoded).hexdigest()[:32]


def _marks_in(record: Path) -> frozenset[str]:
    try:
        return _Searched.load(record).marks
    except VdpError:
        return frozenset()
