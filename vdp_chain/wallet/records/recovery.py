"""Brings the ledger up to date with the chain, which may hold answers from a copy of the wallet.

The wallet reads the nullifiers of all its issuers' surveys, answered or not, and looks for its own
among them locally. So neither the node nor a server learns which responses are the wallet's.
"""

from collections.abc import Sequence
from typing import NamedTuple

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.listing import Listed
from vdp_chain.chain.history.nullifiers import Counted
from vdp_chain.protocol.encoding.statement import SurveyInputs, nullifier_of
from vdp_chain.protocol.survey.survey import Opening
from vdp_chain.wallet.records.copy_tracking import CopyTracker
from vdp_chain.wallet.records.ledger import charges_for
from vdp_chain.wallet.records.state import Entry, Holding, WalletState
from vdp_chain.wallet.records.store import WalletStore
from vdp_chain.wallet.records.true_values import forget_settled

#: The size of the fixed groups in which openings are fetched.
_OPENINGS_TOGETHER = 32


class Own(NamedTuple):
    """A counted response that is this wallet's."""

    holding: Holding
    position: int


class Search(NamedTuple):
    """What searching one deployment for the wallet's responses found."""

    #: The wallet's state, whose ledger now has each of its responses that the search found.
    state: WalletState
    #: By scope: each survey of the wallet's issuers on this deployment.
    surveys: dict[int, Counted]


def recover_answers(chain: Chain, store: WalletStore) -> Search:
    """Enter in the ledger each of the wallet's responses that the chain has and the ledger lacks.

    It also erases the true values of each response that is final, or whose survey has ended.
    """
    state = store.read()
    held = _held_here(chain, state)
    issuers = sorted({entry.id for each in held for entry in state.entries_of(each.issuer)})
    lists, now = chain.nullifiers.of_issuers(issuers, CopyTracker(store).era(state))
    # Fetching an open survey's opening only on finding its own response would show when that landed.
    still_open = (each.survey for each in lists if each.is_open and each.survey.inputs is None)
    chain.surveys.openings(
        {each.id: each.scope for each in still_open if not chain.surveys.has_opening(each.id)}
    )
    settled: dict[int, bool] = {}
    for counted in lists:
        scope, own = counted.survey.scope, own_in(chain, state, counted)
        settled[scope] = not counted.is_open or (own is not None and own.position < counted.final)
        if own is not None and state.entry_for(scope) is None:
            listed = [each.survey for each in lists]
            inputs = counted.survey.inputs or opening_of(chain, counted.survey, listed).inputs
            state = _enter(chain, store, counted.survey.id, inputs, own.holding)
    # A survey of another deployment wasn't read, so the deadline stored with its values decides.
    state = forget_settled(store, state, lambda scope, ends: settled.get(scope, now >= ends))
    return Search(state, {each.survey.scope: each for each in lists})


def start_from_now(chain: Chain, store: WalletStore, issuer: int) -> None:
    """Mark the responses so far to this issuer's surveys as read, without fetching them.

    Only for when the wallet has just made its first secret for the issuer, so none can be its own.
    """
    chain.nullifiers.of_issuers([issuer], CopyTracker(store).era(store.read()), skip=True)


def own_in(chain: Chain, state: WalletState, counted: Counted) -> Own | None:
    """Find the wallet's response among those that a survey has counted. It makes no request."""
    for holding in _held_here(chain, state) if counted.count else ():
        position = counted.position_of(nullifier_of(holding.secret, counted.survey.scope))
        if position is not None:
            return Own(holding, position)
    return None


def _held_here(chain: Chain, state: WalletState) -> list[Holding]:
    """The secrets whose issuers are in this chain's registry."""
    return [each for each in state.holdings if each.issuer == chain.registry.ref(each.issuer.id)]


def opening_of(chain: Chain, survey: Listed, listed: Sequence[Listed]) -> Opening:
    """Fetch a survey's opening with its neighbours', so that a server can't tell which is wanted."""
    if chain.surveys.has_opening(survey.id):
        return chain.surveys.openings({survey.id: survey.scope})[survey.id]
    first = listed.index(survey) // _OPENINGS_TOGETHER * _OPENINGS_TOGETHER
    scopes = {each.id: each.scope for each in listed[first : first + _OPENINGS_TOGETHER]}
    return chain.surveys.openings_together(scopes)[survey.id]


def _enter(
    chain: Chain, store: WalletStore, survey: int, inputs: SurveyInputs, holding: Holding
) -> WalletState:
    """Charge for a response that was found on chain, unless another process just has."""
    with store.locked() as state:
        if state.entry_for(inputs.scope) is None:
            scheme, asked = chain.version.scheme, chain.version.encoding.unpack(inputs)
            cost = scheme.privacy_cost(asked)
            entry = Entry(
                scope=inputs.scope,
                contract=chain.surveys.address,
                survey=survey,
                issuer=holding.issuer,
                commitment=holding.commitment,
                charges=charges_for(state, holding, scheme, asked),
                reported_epsilon=cost.reported,
                sealed_epsilon=cost.sealed,
            )
            state = state.with_entry(entry)
            store.write(state)
    return state
