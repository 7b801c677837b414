"""Searches every deployment on which a wallet may have answered, and not only the one in use."""

from typing import NamedTuple

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.listing import Listed
from vdp_chain.chain.deployment.other_deployments import chain_of_contract, with_others
from vdp_chain.chain.history.nullifiers import Counted
from vdp_chain.errors import VdpError
from vdp_chain.protocol.values import parse_address
from vdp_chain.wallet.records.recovery import Search, recover_answers
from vdp_chain.wallet.records.state import Entry, WalletState
from vdp_chain.wallet.records.store import WalletStore


class Located(NamedTuple):
    """One answered survey's responses, and the deployment that has them."""

    chain: Chain
    counted: Counted


class Searched(NamedTuple):
    """What searching every deployment for the wallet's responses found."""

    #: The wallet's state, whose ledger has each of its responses that any search found.
    state: WalletState
    #: The deployment in use comes first.
    searches: list[tuple[Chain, Search]]

    def locate(self, entry: Entry) -> Located | None:
        """Find the deployment and responses of an entry's survey, or None if this chain lacks it."""
        for chain, search in self.searches:
            if (counted := search.surveys.get(entry.scope)) is not None:
                return Located(chain, counted)
        return None

    def listed_on(self, chain: Chain) -> list[Listed]:
        """List the surveys of the wallet's issuers on one of the searched deployments."""
        return [each.survey for each in dict(self.searches)[chain].surveys.values()]

    def entry_numbered(self, survey: int, contract: str | None) -> Entry:
        """Find the answer to the survey with this number. The deployment in use settles a tie."""
        wanted = None if contract is None else parse_address(contract)
        entries = [
            entry
            for entry in self.state.ledger
            if entry.survey == survey and wanted in (None, entry.contract)
        ]
        _, in_use = self.searches[0]
        entries = (
            [entry for entry in entries if entry.scope in in_use.surveys]
            or list(filter(self.locate, entries))
            or entries
        )
        if not entries:
            raise VdpError("not-answered", f"This wallet hasn't answered survey {survey}.")
        if len(entries) > 1:
            raise VdpError(
                "ambiguous-survey",
                f"This wallet has answered a survey {survey} on each of "
                f"{' and '.join(entry.contract for entry in entries)}. Choose one with --contract, "
                "or use a node of that survey's chain.",
            )
        return entries[0]


def search_deployments(chain: Chain, store: WalletStore) -> Searched:
    """Search this deployment, the others that its server follows, and those in the ledger.

    The server's matter after a restore, since an old backup's ledger lacks the later answers.
    """
    chains = {each.surveys.address: each for each in with_others(chain)}
    recorded = {
        entry.contract: entry.issuer.registry
        for entry in store.read().ledger
        if entry.issuer.chain_id == chain.node.chain_id and entry.contract not in chains
    }
    earlier = (chain_of_contract(chain, *addresses) for addresses in recorded.items())
    searches = [
        (each, recover_answers(each, store)) for each in (*chains.values(), *filter(None, earlier))
    ]
    return Searched(searches[-1][1].state, searches)
