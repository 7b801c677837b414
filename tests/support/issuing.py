"""Shorthands for an issuer's work, with no wallets."""

import contextlib
import csv
import shutil
import sqlite3
from pathlib import Path

import vdp_chain as vdp
from vdp_chain.crypto.field import random_element
from vdp_chain.issuer.registration import IssuerHome
from vdp_chain.protocol.identity.credential import commitment_to
from vdp_chain.protocol.identity.refresh import RefreshRequest, refresh_hash, refresh_token
from vdp_chain.roster.reader import Person


def request_for(issuer, code):
    return vdp.CredentialRequest(issuer=issuer.ref, code=code, commitment=random_element())


def redeem(issuer, invitations):
    """A credential for each invitation, by the person's id."""
    return {each.id: issuer.issue(request_for(issuer, each.code)) for each in invitations}


class Member:
    """Enrols and refreshes as a wallet with this secret would."""

    def __init__(self, issuer, invitation, secret=None):
        self.id, self._issuer, secret = invitation.id, issuer, secret or random_element()
        asked = {"issuer": issuer.ref, "commitment": commitment_to(secret)}
        self.request = RefreshRequest(**asked, token=refresh_token(secret))
        enrolment = vdp.CredentialRequest(**asked, code=invitation.code)
        self.first = issuer.issue(enrolment, refresh_hash(self.request.token))

    def refresh(self, **changes):
        return self._issuer.refresh(self.request.model_copy(update=changes))


@contextlib.contextmanager
def enrolling(chain, issuer, folder):
    """The URL of `vdp serve --enrol`."""
    with (
        contextlib.closing(vdp.Index.in_home(folder / "index", chain)) as index,
        vdp.serving(vdp.Services(chain, index, issuer=issuer)) as running,
    ):
        yield running.url


def longer(schema, **attributes):
    """With these attributes added, or these options added to one."""
    fields = {name: each.model_dump() for name, each in schema.attributes.items()}
    for name, added in attributes.items():
        if name in fields:
            fields[name]["options"] += tuple(added)
        else:
            fields[name] = added
    return vdp.Schema(**dict(schema) | {"attributes": fields})


def with_code(person, place, code):
    return Person(person.id, (*person.codes[:place], code, *person.codes[place + 1 :]))


def a_year_older(person):
    return Person(person.id, (person.codes[0] + 1, *person.codes[1:]))


def published_lists(chain, issuer):
    """Every list that the chain has held for this issuer, oldest first for each of its entries."""
    return [
        chain.registry.status_list(entry, number)
        for entry in issuer.entries
        for number in range(1, chain.registry.state(entry).publications + 1)
    ]


def cloned_issuer(home, to):
    """A copy of an issuer's home that takes itself for the original, as a cloned disk would."""
    shutil.copytree(home, to)
    with contextlib.closing(IssuerHome(to).open()) as database, database.recovering():
        return to


def stored_copy(home):
    """A backup of the issuer's database, which may be open."""
    copy = sqlite3.connect(":memory:")
    with contextlib.closing(sqlite3.connect(home / "issuer/issuer.db")) as live:
        live.backup(copy)
    return copy


def restore(copy, home):
    with contextlib.closing(sqlite3.connect(home / "issuer/issuer.db")) as live:
        copy.backup(live)


def invitations_in(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))
