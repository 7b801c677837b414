"""Opens a survey for the health example's issuer on a local chain, and serves it to browsers."""

import contextlib
import secrets
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import JSONResponse

import vdp_chain as vdp
from vdp_chain.crypto import eddsa
from vdp_chain.demo.run import EXAMPLE, funded_account
from vdp_chain.protocol.defaults import LEAST_CROWD
from vdp_chain.protocol.identity.link import LinkedSurvey, invitation_link
from vdp_chain.protocol.sealing.card import CARD_PATH
from vdp_chain.protocol.sealing.limits import MAX_SEALED_SLOTS
from vdp_chain.protocol.sealing.signatures import address_of
from vdp_chain.storage.vault import GeneratedPassphrase
from vdp_chain.web.server import running

_HEALTH = EXAMPLE.parent / "health"


def _with(name: str, **changes: object) -> vdp.SurveyFile:
    return vdp.SurveyFile(**dict(vdp.SurveyFile.from_toml(_HEALTH / name)) | changes)


def _scales() -> vdp.SurveyFile:
    questions = [
        {
            "id": f"q{number}",
            "text": f"How is thing {number}?",
            "type": "scale",
            "options": "quality",
        }
        for number in range(MAX_SEALED_SLOTS)
    ]
    return _with("sealed.toml", questions=questions)


#: The public one isn't mixed, so that it is counted at once.
SURVEYS: dict[str, Callable[[], vdp.SurveyFile]] = {
    "public": lambda: _with("survey.toml", hide_among=1),
    "sealed": lambda: _with("sealed.toml"),
    "scales": _scales,
}


@contextlib.contextmanager
def served_survey(file: vdp.SurveyFile, guests: int) -> Iterator[list[str]]:
    """Serve the survey, its wallet and its relayer until the block ends. Gives each guest's link."""
    with contextlib.ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        node = vdp.Node(cleanup.enter_context(vdp.devnet()).url)
        account = funded_account(node)
        deployment = vdp.deploy(node, account, sealed=file.sealed is not None)
        chain, schema = vdp.Chain(node, deployment), vdp.Schema.from_toml(_HEALTH / "schema.toml")
        issuer = vdp.Issuer.create(folder / "issuer", chain, GeneratedPassphrase(), account, schema)
        cleanup.callback(issuer.close)
        # Every guest is the roster's first person, who may answer each of the surveys.
        codes = next(iter(vdp.read_roster(_HEALTH / "roster.csv", schema))).codes
        people = [
            vdp.Person(f"guest {number}", codes) for number in range(max(guests, LEAST_CROWD))
        ]
        invitations = issuer.invite(people, reserve=True)
        issuer.publish(account)

        surveyor = vdp.Surveyor(chain, account)
        acceptances = (
            cleanup.enter_context(_accepted(surveyor, file, issuer.id)) if file.sealed else []
        )
        survey = surveyor.open(surveyor.draft(file, issuer.id, acceptances=acceptances)).survey

        policy = vdp.RelayPolicy(wait=0, longest_wait=0)
        relayer = vdp.Relayer.in_home(folder / "relayer", chain, funded_account(node), policy)
        cleanup.callback(relayer.close)
        index = cleanup.enter_context(
            contextlib.closing(vdp.Index.in_home(folder / "index", chain))
        )
        key = chain.trusted_key(folder)
        services = vdp.Services(chain, index, relayer=relayer, issuer=issuer, key=key, is_demo=True)
        url = cleanup.enter_context(vdp.serving(services)).url
        linked = LinkedSurvey(survey, chain.surveys.address, account.address)
        yield [invitation_link(url, issuer.id, each.code, linked) for each in invitations[:guests]]


@contextlib.contextmanager
def _accepted(
    surveyor: vdp.Surveyor, file: vdp.SurveyFile, issuer: int
) -> Iterator[list[vdp.Acceptance]]:
    """Give two trustees' acceptances, and serve their cards. Nobody will open the survey."""
    app, keys = FastAPI(), [secrets.token_bytes(32) for _ in range(2)]

    @app.get("/{place}" + CARD_PATH)
    def card(place: int) -> JSONResponse:
        return JSONResponse(cards[place].to_json(), headers={"Access-Control-Allow-Origin": "*"})

    with running(app, "127.0.0.1", 0) as site:
        cards = [
            vdp.Card(
                name=f"Trustee {place + 1}", address=address_of(key), url=f"{site.url}/{place}"
            )
            for place, key in enumerate(keys)
        ]
        proposal = surveyor.propose(file, issuer, cards)
        yield [
            proposal.accepted_by(place, key, eddsa.SigningKey(secrets.token_bytes(32)))
            for place, key in enumerate(keys)
        ]
