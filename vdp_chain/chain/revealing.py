"""Publishes a sealed survey's results: its totals to the contract, and its tables in events."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.events import Posted, Revealed
from vdp_chain.chain.opened_rows import PostingReader
from vdp_chain.chain.sealed_surveys import ended_survey, sealed_contract
from vdp_chain.chain.sending.payer import Account, Payer
from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.posting import pieces_of
from vdp_chain.protocol.sealing.share import Ended, Share, Tables, check_tables, combine


@dataclass(frozen=True)
class Reveal:
    """What a reveal sent, over all its runs. It has no transactions if all was public already."""

    survey: int
    #: False if someone else, or an earlier call that finished, had published the overall totals.
    sent_totals: bool
    #: How many pieces of the tables it posted.
    pieces: int
    gas_used: int
    transactions: tuple[str, ...]


def reveal(
    chain: Chain,
    account: Account,
    survey: int,
    shares: Sequence[Share],
    *,
    confirm: Callable[[], None] = lambda: None,
) -> Reveal:
    """Publish a sealed survey's results and tables for good, from both trustees' shares.

    It checks the shares and then calls `confirm`, which may raise, before it sends anything. It
    sends only what the chain lacks, so the same call finishes one that was cut short.
    """
    contract, ended = sealed_contract(chain), ended_survey(chain, survey)
    tables = combine(ended, shares)
    check_tables(ended, tables)
    chain.check_code()
    confirm()

    payer = Payer.of(account)
    with payer.job(chain.node, "reveal", contract.address, ended.survey.opening.scope) as job:
        try:
            if not contract.is_revealed(survey):
                job.send_once(contract.reveal(survey, tables.rows[0].parts))
        except VdpError as error:
            # Someone else may get there first, which is as good.
            if error.code != "already-revealed":
                raise
        for piece in _missing_pieces(chain, ended, tables, payer.address):
            job.send_once(contract.post_tables(survey, piece))
        receipts = job.check_earlier_steps()
    return Reveal(
        survey=survey,
        sent_totals=any(contract.events_in(each, Revealed) for each in receipts.values()),
        pieces=sum(len(contract.events_in(each, Posted)) for each in receipts.values()),
        gas_used=sum(each.gas_used for each in receipts.values()),
        transactions=tuple(receipts),
    )


def _missing_pieces(chain: Chain, ended: Ended, tables: Tables, poster: str) -> list[bytes]:
    """List the pieces that this account must still post, for the survey to have true tables."""
    reader = PostingReader(chain, ended)
    if not ended.survey.tables or reader.read(chain.node.block()):
        return []
    return [piece for piece in pieces_of(tables) if not reader.has(poster, piece)]
