"""Shorthands for an issuer's work, with no wallets."""

import contextlib
import csv
import sqlite3
from pathlib import Path

import vdp_chain as vdp
from vdp_chain.crypto.field import random_element
from vdp_chain.roster.reader import Person


def request_for(issuer, code):
    return vdp.CredentialRequest(issuer=issuer.ref, code=code, commitment=random_element())


def redeem(issuer, invitations):
    """A credential for each invitation, by the person's id."""
    return {each.id: issuer.issue(request_for(issuer, each.code)) for each in invitations}


def a_year_older(person):
    return Person(person.id, (person.codes[0] + 1, *person.codes[1:]))


def published_lists(chain, issuer):
    """Every list that the chain has held for this issuer, oldest first."""
    count = chain.registry.state(issuer.id).publications
    return [chain.registry.status_list(issuer.id, number) for number in range(1, count + 1)]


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
