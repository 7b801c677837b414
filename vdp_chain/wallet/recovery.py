"""Brings the ledger up to date with the chain, which may hold answers from a copy of the wallet.

The wallet reads the nullifiers of all its issuers' surveys, answered or not, and looks for its own
among them here. So nobody who is asked learns which they are.
"""

from collections.abc import Sequence
from typing import NamedTuple

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.listing import Listed
from vdp_chain.chain.nullifiers import Counted, Reader
from vdp_chain.protocol.statement import SurveyInputs, nullifier_of
from vdp_chain.protocol.survey import Opening
from vdp_chain.wallet.ledger import charges_for, reported_epsilon
from vdp_chain.wallet.lineage import Lineage
from vdp_chain.wallet.state import Entry, Holding, WalletState
from vdp_chain.wallet.store import WalletStore
from vdp_chain.wallet.true_values import forget_settled

#: How many new nullifiers an only copy reads at once, as a precaution. They take 128 KiB.
_ONLY_COPY_READS = 8192
_OPENINGS_TOGETHER = 32


class Own(NamedTuple):
    """A counted response that is this wallet's."""

    holding: Holding
    position: int


class Search(NamedTuple):
    #: With every answer that the chain has counted in its ledger.
    state: WalletState
    #: By scope: each survey of the wallet's issuers on this deployment.
    surveys: dict[int, Counted]


def recover_answers(chain: Chain, store: WalletStore) -> Search:
    """It also erases the true values of each response that is final, or whose survey has ended."""
    state = store.read()
    held = _held_here(chain, state)
    issuers = sorted({entry.id for each in held for entry in state.entries_of(each.issuer)})
    lists, now = chain.nullifiers.of_issuers(issuers, _reader(store, state))
    settled: dict[int, bool] = {}
    for counted in lists:
        scope, own = counted.survey.scope, own_in(chain, state, counted)
        settled[scope] = not counted.is_open or (own is not None and own.position < counted.final)
        if own is not None and state.entry_for(scope) is None:
            listed = [each.survey for each in lists]
            inputs = counted.survey.inputs or opening_of(chain, counted.survey, listed).inputs
            state = _enter(chain, store, counted.survey.id, inputs, own.holding)
    # A survey that isn't on this deployment goes by the deadline that it had.
    state = forget_settled(store, state, lambda scope, ends: settled.get(scope, now >= ends))
    return Search(state, {each.survey.scope: each for each in lists})


def start_from_now(chain: Chain, store: WalletStore, issuer: int) -> None:
    """For an issuer's first secret, just made: no response so far can be its own."""
    chain.nullifiers.of_issuers([issuer], Reader(Lineage(store).era(store.read()), lambda _: 0))


def own_in(chain: Chain, state: WalletState, counted: Counted) -> Own | None:
    for holding in _held_here(chain, state) if counted.count else ():
        position = counted.position_of(nullifier_of(holding.secret, counted.survey.scope))
        if position is not None:
            return Own(holding, position)
    return None


def _held_here(chain: Chain, state: WalletState) -> list[Holding]:
    return [each for each in state.holdings if each.issuer == chain.registry.ref(each.issuer.id)]


def _reader(store: WalletStore, state: WalletState) -> Reader:
    lineage = Lineage(store)

    def is_awaited(counted: Counted) -> bool:
        entry = state.entry_for(counted.survey.scope)
        holding = state.holding_for(entry.commitment) if entry else None
        return (
            holding is not None
            and not counted.is_finished
            and counted.position_of(nullifier_of(holding.secret, counted.survey.scope)) is None
        )

    def allowance(kept: Sequence[Counted]) -> int | None:
        # All of them or few: reading only where a response is awaited would show where that is.
        may_skip = lineage.is_only_copy(state) and not any(map(is_awaited, kept))
        return _ONLY_COPY_READS if may_skip else None

    return Reader(lineage.era(state), allowance)


def opening_of(chain: Chain, survey: Listed, listed: Sequence[Listed]) -> Opening:
    """Fetched with its neighbours', so that the server can't tell which matters."""
    first = listed.index(survey) // _OPENINGS_TOGETHER * _OPENINGS_TOGETHER
    scopes = {each.id: each.scope for each in listed[first : first + _OPENINGS_TOGETHER]}
    return chain.surveys.openings_together(scopes)[survey.id]


def _enter(
    chain: Chain, store: WalletStore, survey: int, inputs: SurveyInputs, holding: Holding
) -> WalletState:
    with store.locked() as state:
        if state.entry_for(inputs.scope) is None:
            asked = chain.version.encoding.unpack(inputs)
            entry = Entry(
                scope=inputs.scope,
                contract=chain.surveys.address,
                survey=survey,
                issuer=holding.issuer,
                commitment=holding.commitment,
                charges=charges_for(state, holding, asked.words),
                reported_epsilon=reported_epsilon(asked),
            )
            state = state.with_entry(entry)
            store.write(state)
    return state
