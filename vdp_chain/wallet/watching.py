"""Looks for a response that was just sent, in a way that doesn't show when it was counted."""

from dataclasses import replace
from time import monotonic, sleep

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.listing import Listed
from vdp_chain.protocol.survey.survey import SurveyState
from vdp_chain.wallet.payouts import recipient_of
from vdp_chain.wallet.records.copy_tracking import CopyTracker
from vdp_chain.wallet.records.deployments import Located
from vdp_chain.wallet.records.recovery import own_in
from vdp_chain.wallet.records.state import Entry
from vdp_chain.wallet.records.store import WalletStore
from vdp_chain.wallet.records.true_values import forget_settled
from vdp_chain.wallet.status import AnswerStatus, answer_status

_LOCAL_PAUSE_SECONDS = 1.0
#: To learn whom its response paid, the wallet reads all the new ones, whether or not it is among
#: them. With more than this many, it does without.
_MOST_READ_TOGETHER = 256


def watch(
    chain: Chain, store: WalletStore, entry: Entry, survey: SurveyState, seconds: float
) -> AnswerStatus:
    """Wait for all of `seconds`, and then look once.

    Polling until the response is counted would show the node which batch held it. So that is done
    only on a local chain, where the node is the holder's own.
    """
    listed, deadline = Listed(survey.id, entry.scope), monotonic() + seconds
    if not chain.node.is_local:
        sleep(seconds)
        return _look(chain, store, entry, listed)
    while True:
        status = _look(chain, store, entry, listed)
        if status.state != "waiting" or (left := deadline - monotonic()) <= 0:
            return status
        sleep(min(_LOCAL_PAUSE_SECONDS, left))


def _look(chain: Chain, store: WalletStore, entry: Entry, survey: Listed) -> AnswerStatus:
    state = store.read()
    era = CopyTracker(store).era(state)
    seen = chain.nullifiers.kept(survey, era).count
    counted = chain.nullifiers.of_survey(survey, era)
    if not counted.is_open:
        forget_settled(store, state, lambda scope, _: scope == entry.scope)

    new = range(seen, counted.count)
    read = chain.surveys.accepted_at(survey.id, new) if 0 < len(new) <= _MOST_READ_TOGETHER else []
    status = answer_status(state, entry, Located(chain, counted))
    own = own_in(chain, state, counted)
    if read and own is not None and own.position in new:
        return replace(status, recipient=recipient_of(read[own.position - seen][0]))
    return status
