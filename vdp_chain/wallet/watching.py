"""Waits for the chain to count a response."""

import time
from dataclasses import replace

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.listing import Listed
from vdp_chain.protocol.survey import SurveyState
from vdp_chain.wallet.lineage import Lineage
from vdp_chain.wallet.payouts import recipient_of
from vdp_chain.wallet.recovery import own_in
from vdp_chain.wallet.state import Entry
from vdp_chain.wallet.status import AnswerStatus, answer_status
from vdp_chain.wallet.store import WalletStore
from vdp_chain.wallet.true_values import forget_settled

_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 8
#: To learn whom its response paid, the wallet reads all the new ones, which hides which is its own.
#: With more than this many, it does without.
_MOST_READ_TOGETHER = 256


def watch(
    chain: Chain, store: WalletStore, entry: Entry, survey: SurveyState, seconds: float
) -> AnswerStatus:
    state, started, pause = store.read(), time.monotonic(), _FIRST_PAUSE_SECONDS
    listed, era = Listed(survey.id, entry.scope), Lineage(store).era(state)
    counted = replace(chain.nullifiers.kept(listed, era), is_open=True, closes_at=survey.closes_at)
    has_news = (
        survey.status != "open"
        or survey.responses != counted.count
        or own_in(chain, state, counted) is not None
    )
    while True:
        seen = counted.count
        if has_news:
            counted = chain.nullifiers.of_survey(listed, era)
        status, waited = answer_status(chain, state, entry, counted), time.monotonic() - started
        if status.state != "waiting" or waited >= seconds:
            break
        time.sleep(min(pause, seconds - waited))
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        # One request for each look, until there is something to read.
        waited = time.monotonic() - started
        is_last = waited >= min(seconds, survey.closes_at - survey.now)
        has_news = is_last or chain.surveys.response_count(survey.id) != counted.count

    if not counted.is_open:
        forget_settled(store, state, lambda scope, _: scope == entry.scope)
    own, new = own_in(chain, state, counted), range(seen, counted.count)
    if own is not None and own.position in new and len(new) <= _MOST_READ_TOGETHER:
        event, _ = chain.surveys.accepted_at(entry.survey, new)[own.position - seen]
        return replace(status, recipient=recipient_of(event))
    return status
