"""An issuer, working from its own home."""

import contextlib
import dataclasses
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import sqlalchemy as sa
from eth_account.signers.local import LocalAccount

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.registry import IssuerState
from vdp_chain.chain.transactions import send
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.field import random_element
from vdp_chain.crypto.status_list import CAPACITY, StatusList
from vdp_chain.errors import VdpError
from vdp_chain.issuer.invitations import Invitation, invitations_csv
from vdp_chain.issuer.keys import IssuerKeys
from vdp_chain.issuer.publishing import plan_publications
from vdp_chain.issuer.tables import MIGRATIONS, credentials, identity, people
from vdp_chain.protocol.credential import (
    Credential,
    CredentialRequest,
    IssuerRef,
    code_hash,
    new_code,
    signed_message,
)
from vdp_chain.protocol.schema import MAX_ATTRIBUTES, Schema
from vdp_chain.protocol.values import day_of, keccak256
from vdp_chain.roster.reader import Person
from vdp_chain.storage.database import Database
from vdp_chain.storage.files import PathLike, make_private_folder, write_bytes
from vdp_chain.text import quoted

_CODES = struct.Struct(f">{MAX_ATTRIBUTES}I")
_DATABASE = "issuer.db"
_KEY = "key.json"


@dataclass(frozen=True)
class IssuerStatus:
    issuer: int
    publisher: str
    people: int
    #: Invitations that haven't been used.
    waiting: int
    issued: int
    revoked: int
    publications: int
    #: Valid credentials in the last publication: those that can answer a survey opened now.
    crowd: int
    unpublished_credentials: int
    unpublished_revocations: int


@dataclass(frozen=True)
class Publication:
    """What `publish` changed. With nothing to publish, it has no transactions."""

    added: int
    revoked: int
    crowd: int
    gas_used: int
    transactions: tuple[str, ...]


class Issuer:
    """Opens the issuer in `home`. Only inviting and issuing need the passphrase."""

    def __init__(self, home: PathLike, chain: Chain, passphrase: str | None = None) -> None:
        folder = Path(home, "issuer")
        absent = VdpError(
            "no-issuer", f"There is no issuer in {home}. Run `vdp issuer init` first."
        )
        if not (folder / _DATABASE).exists():
            raise absent
        self._chain = chain
        self._database = Database(folder / _DATABASE, "issuer", MIGRATIONS)
        with self._database.reading() as connection:
            row = connection.execute(identity.select()).first()
        if row is None:
            raise absent
        self.ref = IssuerRef(chain_id=row.chain_id, registry=row.registry, id=row.issuer)
        self.schema = Schema.from_bytes(row.schema, "The issuer's stored schema")
        if not (
            self.ref == chain.registry.ref(self.id)
            and self.id <= chain.registry.count()
            and str(chain.registry.state(self.id).key_hash) == row.key_hash
        ):
            raise VdpError(
                "wrong-deployment",
                f"The issuer in {home} isn't registered in this deployment. Check --deployment; "
                "if a local chain was restarted, start again with another --home.",
            )
        self._keys = None if passphrase is None else IssuerKeys.load(folder / _KEY, passphrase)

    @classmethod
    def create(
        cls, home: PathLike, chain: Chain, passphrase: str, account: LocalAccount, schema: Schema
    ) -> Self:
        """Make a key and register it. If that is interrupted, calling again finishes it."""
        schema.published()
        folder = make_private_folder(make_private_folder(Path(home)) / "issuer")
        database = Database(folder / _DATABASE, "issuer", MIGRATIONS)
        with contextlib.closing(database), database.writing() as connection:
            if existing := connection.execute(identity.select()).first():
                raise VdpError(
                    "issuer-exists",
                    f"{home} already holds issuer {existing.issuer}. Use another --home for another.",
                )
            # The key is stored before it is registered, so that no registration lacks its key.
            resuming = (folder / _KEY).exists()
            keys = (IssuerKeys.load if resuming else IssuerKeys.create)(folder / _KEY, passphrase)
            key = keys.signing.public_key
            found = (
                _find_registration(chain, eddsa.key_hash(key), schema, account)
                if resuming
                else None
            )
            if found is None:
                receipt = send(chain.node, account, chain.registry.register(key, schema))
                found = chain.registry.abi.decode_event("IssuerRegistered", receipt.logs[0])[0]
            connection.execute(
                identity.insert().values(
                    chain_id=chain.node.chain_id,
                    registry=chain.registry.address,
                    issuer=found,
                    key_hash=str(eddsa.key_hash(key)),
                    schema=schema.to_bytes(),
                )
            )
        issuer = cls(home, chain)
        issuer._keys = keys
        return issuer

    @property
    def id(self) -> int:
        return self.ref.id

    def close(self) -> None:
        self._database.close()

    def invite(
        self, roster: Sequence[Person], *, out: PathLike | None = None, url: str | None = None
    ) -> list[Invitation]:
        """Store and invite those who aren't known yet. People already known are left as they are.

        The codes can't be had again, so `out`, a new CSV file, is on disk before they are stored.
        """
        keys = self._unlocked()
        with self._inviting(out, url) as (connection, invitations):
            known = set(connection.scalars(sa.select(people.c.id)))
            rows = []
            for person in roster:
                if person.id not in known:
                    known.add(person.id)
                    invitations.append(Invitation(person.id, new_code()))
                    sealed = keys.seal(_CODES.pack(*person.codes), f"person {person.id}")
                    hashed = code_hash(invitations[-1].code)
                    rows.append({"id": person.id, "sealed_codes": sealed, "code_hash": hashed})
            if not rows:
                raise VdpError(
                    "nobody-new",
                    "Everyone in the roster was invited before. For a new code, use "
                    "`vdp issuer reinvite ID`.",
                )
            connection.execute(people.insert(), rows)
        return invitations

    def reinvite(
        self, person: str, *, out: PathLike | None = None, url: str | None = None
    ) -> Invitation:
        """A new code in place of the old. Issuing against it revokes the person's credential."""
        with self._inviting(out, url) as (connection, invitations):
            invitations.append(Invitation(person, new_code()))
            _set_code(connection, person, code_hash(invitations[0].code))
        return invitations[0]

    def issue(self, request: CredentialRequest) -> Credential:
        """Sign a credential. The same request again gives the same credential."""
        keys = self._unlocked()
        if request.issuer != self.ref:
            raise VdpError(
                "wrong-issuer",
                f"The request is for issuer {request.issuer.id} of the registry at "
                f"{request.issuer.registry} on chain {request.issuer.chain_id}, not for this one.",
            )
        hashed = code_hash(request.code)
        expiry_day = day_of(self._chain.node.now()) + self.schema.valid_days
        with self._database.writing() as connection:
            person = connection.execute(people.select().where(people.c.code_hash == hashed)).first()
            if person is None:
                raise VdpError(
                    "unknown-code",
                    "The invitation code isn't a current one: it is mistyped, replaced or revoked.",
                )
            used = connection.execute(
                credentials.select().where(credentials.c.code_hash == hashed)
            ).first()
            if used is not None:
                stored = keys.unseal(used.sealed_credential, f"credential {used.serial}")
                earlier = Credential.from_bytes(stored)
                if earlier.commitment != request.commitment:
                    raise VdpError(
                        "code-used",
                        "The invitation code was already used by another wallet. "
                        "The issuer can send a new one.",
                    )
                return earlier

            codes = _CODES.unpack(keys.unseal(person.sealed_codes, f"person {person.id}"))
            credential = self._sign(request.commitment, _issued(connection), expiry_day, codes)
            _revoke_credential(connection, person.id)
            connection.execute(
                credentials.insert().values(
                    serial=credential.serial,
                    person=person.id,
                    code_hash=hashed,
                    sealed_credential=keys.seal(
                        credential.to_bytes(), f"credential {credential.serial}"
                    ),
                    revoked=False,
                )
            )
        return credential

    def revoke(self, ids: Sequence[str]) -> int:
        """Cancel these people's credentials and codes: all of them, or none if an id is unknown.

        Returns how many credentials that was. It reaches surveys opened after the next `publish`.
        """
        revoked = 0
        with self._database.writing() as connection:
            for person in ids:
                _set_code(connection, person, None)
                revoked += _revoke_credential(connection, person)
        return revoked

    def publish(self, account: LocalAccount) -> Publication:
        """Bring the chain's list up to date. What is missing is read from the chain, so that a
        publication lost in a reorg is simply made again."""
        state, published, wanted = self._lists()
        steps = plan_publications(published, wanted)
        receipts = []
        if (steps[-1].after.root, wanted.issued) != (state.status_root, state.issued) and (
            wanted.issued or state.publications
        ):
            for step in steps:
                call = self._chain.registry.publish(state, step.after, step.revoked)
                receipts.append(send(self._chain.node, account, call))
                state = dataclasses.replace(
                    state, publications=state.publications + 1, status_root=step.after.root
                )
        return Publication(
            added=wanted.issued - published.issued,
            revoked=len(wanted.revoked - published.revoked),
            crowd=len(steps[-1].after),
            gas_used=sum(receipt.gas_used for receipt in receipts),
            transactions=tuple(receipt.transaction for receipt in receipts),
        )

    def status(self) -> IssuerStatus:
        state, published, wanted = self._lists()
        unused = people.c.code_hash.is_not(None) & ~sa.exists().where(
            credentials.c.code_hash == people.c.code_hash
        )
        with self._database.reading() as connection:
            count = sa.select(sa.func.count()).select_from(people)
            everyone = connection.execute(count).scalar_one()
            waiting = connection.execute(count.where(unused)).scalar_one()
        return IssuerStatus(
            issuer=self.id,
            publisher=state.publisher,
            people=everyone,
            waiting=waiting,
            issued=wanted.issued,
            revoked=len(wanted.revoked),
            publications=state.publications,
            crowd=len(published),
            unpublished_credentials=wanted.issued - published.issued,
            unpublished_revocations=len(wanted.revoked - published.revoked),
        )

    def _lists(self) -> tuple[IssuerState, StatusList, StatusList]:
        """The list on chain, and the list as it should be."""
        state = self._chain.registry.state(self.id)
        published = self._chain.registry.status_list(self.id, state.publications)
        with self._database.reading() as connection:
            revoked = connection.scalars(
                sa.select(credentials.c.serial).where(credentials.c.revoked)
            )
            wanted = StatusList(_issued(connection), revoked)
        if published.issued > wanted.issued:
            raise VdpError(
                "issuer-behind",
                f"The chain lists {published.issued:,} serials, but this database has issued only "
                f"{wanted.issued:,}. It is an old copy, or someone else holds the publisher's account.",
            )
        return state, published, wanted

    def _sign(
        self, commitment: int, serial: int, expiry_day: int, codes: tuple[int, ...]
    ) -> Credential:
        if serial >= CAPACITY:
            raise VdpError("issuer-full", f"This issuer has used all of its {CAPACITY:,} serials.")
        # Drawn after the holder has committed, so that no secret can be chosen for its noise.
        salt = random_element()
        message = signed_message(commitment, salt, serial, expiry_day, codes)
        return Credential(
            issuer=self.ref,
            commitment=commitment,
            salt=salt,
            serial=serial,
            expiry_day=expiry_day,
            attributes=codes,
            signature=self._unlocked().signing.sign(message),
        )

    @contextlib.contextmanager
    def _inviting(
        self, out: PathLike | None, url: str | None
    ) -> Iterator[tuple[sa.Connection, list[Invitation]]]:
        """A transaction that commits only once its invitations are safely in `out`."""
        if out is not None and Path(out).exists():
            raise VdpError(
                "file-exists",
                f"{out} exists, and may hold codes that can't be had again. Choose another name.",
            )
        invitations: list[Invitation] = []
        with contextlib.ExitStack() as undo:
            with self._database.writing() as connection:
                yield connection, invitations
                if out is not None:
                    write_bytes(out, invitations_csv(invitations, self.id, url), private=True)
                    undo.callback(Path(out).unlink)
            undo.pop_all()

    def _unlocked(self) -> IssuerKeys:
        if self._keys is None:
            raise VdpError("no-passphrase", "Inviting and issuing need the issuer's passphrase.")
        return self._keys


def _issued(connection: sa.Connection) -> int:
    last = connection.scalar(sa.select(sa.func.max(credentials.c.serial)))
    return 0 if last is None else int(last) + 1


def _set_code(connection: sa.Connection, person: str, hashed: str | None) -> None:
    update = people.update().where(people.c.id == person).values(code_hash=hashed)
    if connection.execute(update).rowcount == 0:
        raise VdpError(
            "unknown-person", f"Nobody has the id {quoted(person)}, so nothing was changed."
        )


def _revoke_credential(connection: sa.Connection, person: str) -> int:
    valid = (credentials.c.person == person) & ~credentials.c.revoked
    return connection.execute(credentials.update().where(valid).values(revoked=True)).rowcount


def _find_registration(
    chain: Chain, key_hash: int, schema: Schema, account: LocalAccount
) -> int | None:
    wanted = (key_hash, keccak256(schema.published()), account.address)
    for issuer in range(chain.registry.count(), 0, -1):
        state = chain.registry.state(issuer)
        if (state.key_hash, state.schema_hash, state.publisher) == wanted:
            return issuer
    return None
