"""Waits for the chain to count a response."""

import time
from dataclasses import replace

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.listing import Listed
from vdp_chain.wallet.lineage import Lineage
from vdp_chain.wallet.payouts import recipient_of
from vdp_chain.wallet.recovery import own_in
from vdp_chain.wallet.state import Entry, WalletState
from vdp_chain.wallet.status import AnswerStatus, answer_status
from vdp_chain.wallet.store import WalletStore
from vdp_chain.wallet.true_values import forget_settled

_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 12
#: To learn whom a response paid, all that came with it are read too, if they are no more than this.
_MOST_READ_TOGETHER = 256


def watch(
    chain: Chain, store: WalletStore, state: WalletState, entry: Entry, seconds: float
) -> AnswerStatus:
    survey, era = Listed(entry.survey, entry.scope), Lineage(store).era(state)
    deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE_SECONDS
    counted = chain.nullifiers.kept(survey, era)
    while True:
        seen, counted = counted.count, chain.nullifiers.of_survey(survey, era)
        status = answer_status(chain, state, entry, counted)
        if status.state != "waiting" or (left := deadline - time.monotonic()) <= 0:
            break
        time.sleep(min(pause, left))
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    if not counted.is_open:
        forget_settled(store, state, lambda scope, _: scope == entry.scope)
    own, new = own_in(chain, state, counted), range(seen, counted.count)
    if own is not None and own.position in new and len(new) <= _MOST_READ_TOGETHER:
        event, _ = chain.surveys.accepted_at(entry.survey, new)[own.position - seen]
        return replace(status, recipient=recipient_of(event))
    return status
