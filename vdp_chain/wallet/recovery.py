"""Brings the ledger up to date with the chain, which may hold answers from a copy of the wallet.

The wallet reads the nullifiers of all its issuers' surveys, answered or not, and looks for its own
among them locally. So neither the node nor a server learns which responses are the wallet's.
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

#: A wallet that was never copied knows all its responses, and needn't search for them. In case of a
#: copy that it doesn't know of, it still reads this many new nullifiers at a time: 128 KiB.
_ONLY_COPY_READS = 8192
#: The size of the fixed groups in which openings are fetched.
_OPENINGS_TOGETHER = 32


class Own(NamedTuple):
    """A counted response that is this wallet's."""

    holding: Holding
    position: int


class Search(NamedTuple):
    #: The wallet's state, whose ledger now has each of its responses that the search found.
    state: WalletState
    #: By scope: each survey of the wallet's issuers on this deployment.
    surveys: dict[int, Counted]


def recover_answers(chain: Chain, store: WalletStore) -> Search:
    """Enters in the ledger each of the wallet's responses that the chain has and the ledger lacks.

    It also erases the true values of each response that is final, or whose survey has ended.
    """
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
    # A survey of another deployment wasn't read, so the deadline stored with its values decides.
    state = forget_settled(store, state, lambda scope, ends: settled.get(scope, now >= ends))
    return Search(state, {each.survey.scope: each for each in lists})


def start_from_now(chain: Chain, store: WalletStore, issuer: int) -> None:
    """Marks the responses so far to this issuer's surveys as read, without fetching them.

    Only for when the wallet has just made its first secret for the issuer, so none can be its own.
    """
    chain.nullifiers.of_issuers([issuer], Reader(Lineage(store).era(store.read()), lambda _: 0))


def own_in(chain: Chain, state: WalletState, counted: Counted) -> Own | None:
    """The wallet's response among those that a survey has counted. It makes no request."""
    for holding in _held_here(chain, state) if counted.count else ():
        position = counted.position_of(nullifier_of(holding.secret, counted.survey.scope))
        if position is not None:
            return Own(holding, position)
    return None


def _held_here(chain: Chain, state: WalletState) -> list[Holding]:
    """The secrets whose issuers are in this chain's registry."""
    return [each for each in state.holdings if each.issuer == chain.registry.ref(each.issuer.id)]


def _reader(store: WalletStore, state: WalletState) -> Reader:
    """Says how many nullifiers the search may leave unread: none, unless this is the only copy."""
    lineage = Lineage(store)

    def is_awaited(counted: Counted) -> bool:
        """Whether the wallet has answered this survey, and the response may yet be counted."""
        entry = state.entry_for(counted.survey.scope)
        holding = state.holding_for(entry.commitment) if entry else None
        return (
            holding is not None
            and not counted.is_finished
            and counted.position_of(nullifier_of(holding.secret, counted.survey.scope)) is None
        )

    def allowance(kept: Sequence[Counted]) -> int | None:
        # While a response is awaited, every survey is read in full. Reading only that survey would
        # show the server which one the wallet has answered.
        may_skip = lineage.is_only_copy(state) and not any(map(is_awaited, kept))
        return _ONLY_COPY_READS if may_skip else None

    return Reader(lineage.era(state), allowance)


def opening_of(chain: Chain, survey: Listed, listed: Sequence[Listed]) -> Opening:
    """A survey's opening. Its neighbours' are fetched too, so a server can't tell which is wanted."""
    first = listed.index(survey) // _OPENINGS_TOGETHER * _OPENINGS_TOGETHER
    scopes = {each.id: each.scope for each in listed[first : first + _OPENINGS_TOGETHER]}
    return chain.surveys.openings_together(scopes)[survey.id]


def _enter(
    chain: Chain, store: WalletStore, survey: int, inputs: SurveyInputs, holding: Holding
) -> WalletState:
    """Charges for a response that was found on chain, unless another process just has."""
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
