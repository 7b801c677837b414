"""A sealed demo's two trustees, each with a home of its own, and a site that publishes its card."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.revealing import reveal
from vdp_chain.chain.sending.payer import Account
from vdp_chain.protocol.sealing.card import CARD_PATH
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.storage.vault import GeneratedPassphrase
from vdp_chain.surveyor.surveyor import Draft, Surveyor
from vdp_chain.trustee.trustee import Trustee

_NAMES = ("The demo's union", "The demo's research office")


@dataclass(frozen=True)
class DemoTrustees:
    """Both trustees. They accept whatever the demo proposes, and share when it asks."""

    chain: Chain
    both: tuple[Trustee, ...]

    def draft(self, surveyor: Surveyor, file: SurveyFile, issuer: int) -> Draft:
        """Propose a survey, and draft it with both acceptances."""
        proposal = surveyor.propose(file, issuer, [each.card for each in self.both])
        acceptances = [each.accept(self.chain, proposal) for each in self.both]
        return surveyor.draft(file, issuer, acceptances=acceptances)

    def reveal(
        self,
        account: Account,
        survey: int,
        progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
    ) -> None:
        """Get both shares of a survey that has ended, publish its results, and erase the keys."""

        def sharing(place: int, done: int, total: int) -> None:
            progress("Sharing", place * total + done, len(self.both) * total)

        shares = [
            each.share(self.chain, survey, progress=functools.partial(sharing, place))
            for place, each in enumerate(self.both)
        ]
        reveal(self.chain, account, survey, shares)
        for each in self.both:
            each.erase(self.chain, survey)


@contextlib.contextmanager
def demo_trustees(chain: Chain, folder: Path) -> Iterator[DemoTrustees]:
    """Make the trustees in a folder, and serve their cards on this machine until the block ends."""
    with contextlib.ExitStack() as cleanup:
        both = []
        for number, name in enumerate(_NAMES, 1):
            site = cleanup.enter_context(_CardSite())
            url = f"http://127.0.0.1:{site.server_port}"
            trustee = Trustee.create(folder / f"trustee-{number}", GeneratedPassphrase(), name, url)
            site.card = trustee.card.to_bytes()
            threading.Thread(target=site.serve_forever, daemon=True).start()
            cleanup.callback(site.shutdown)
            both.append(trustee)
        yield DemoTrustees(chain, tuple(both))


class _CardSite(ThreadingHTTPServer):
    card = b""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _CardHandler)


class _CardHandler(BaseHTTPRequestHandler):
    server: _CardSite

    def do_GET(self) -> None:
        """Give the card to any page that asks, as a browser wallet needs."""
        if self.path != CARD_PATH:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        self.wfile.write(self.server.card)

    def log_message(self, *_: object) -> None:
        """Keep requests off the terminal."""
