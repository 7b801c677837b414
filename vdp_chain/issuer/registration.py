"""An issuer's folder, and its tie to one registry."""

import contextlib
from pathlib import Path

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.sending.payer import Account, Payer
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.errors import VdpError
from vdp_chain.issuer.copy_guard import GuardedDatabase, new_place
from vdp_chain.issuer.keys import IssuerKeys
from vdp_chain.issuer.tables import identity
from vdp_chain.protocol.identity.credential import IssuerRef
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.values import keccak256
from vdp_chain.storage.database import Database
from vdp_chain.storage.files import PathLike, make_private_folder
from vdp_chain.storage.vault import check_new_passphrase


class IssuerHome:
    """Where in a home an issuer keeps its key and its database."""

    def __init__(self, home: PathLike) -> None:
        self.home = Path(home)
        self.folder = self.home / "issuer"
        self.key = self.folder / "key.json"
        self._database = self.folder / "issuer.db"

    def open(self, *, may_create: bool = False) -> GuardedDatabase:
        """Open the database, which must exist unless `may_create`."""
        if may_create:
            make_private_folder(self.home)
        elif not self._database.exists():
            raise self.absent()
        return GuardedDatabase(self._database)

    def prepare_move(self) -> str:
        """Anchor an empty home, and return the id of the place that an issuer can move to."""
        if self.key.exists() or self._database.exists():
            raise VdpError(
                "issuer-exists", f"{self.home} already holds an issuer. Prepare an empty --home."
            )
        make_private_folder(self.home)
        return new_place(make_private_folder(self.folder))

    def absent(self) -> VdpError:
        """Make the error for a home that holds no issuer."""
        return VdpError(
            "no-issuer", f"There is no issuer in {self.home}. Run `vdp issuer init` first."
        )


def register(
    home: IssuerHome, chain: Chain, passphrase: str, account: Account, schema: Schema
) -> IssuerKeys:
    """Make and store an issuer's keys, and register them, or finish a run that was cut short."""
    # One that is too large is refused here, before anything is stored.
    schema.published()
    if not home.key.exists():
        check_new_passphrase(passphrase)
    with (
        contextlib.closing(home.open(may_create=True)) as database,
        database.writing() as connection,
    ):
        if existing := connection.execute(identity.select()).first():
            raise VdpError(
                "issuer-exists",
                f"{home.home} already holds issuer {existing.issuer}. Use another --home for another.",
            )
        # The key is stored before it is registered, so that no registration lacks its key.
        resuming = home.key.exists()
        keys = (IssuerKeys.load if resuming else IssuerKeys.create)(home.key, passphrase)
        key = keys.signing.public_key
        payer = Payer.of(account, home.home)
        found = register_once(chain, payer, key, schema, 1 if resuming else None)
        connection.execute(
            identity.insert().values(
                chain_id=chain.node.chain_id,
                registry=chain.registry.address,
                issuer=found,
                key_hash=str(eddsa.key_hash(key)),
                schema=schema.to_bytes(),
            )
        )
    return keys


def register_once(
    chain: Chain, payer: Payer, key: Point, schema: Schema, search_from: int | None
) -> int:
    """Register a key and a schema, unless an earlier run did.

    It gives the entry's id. An earlier run's entry would have the id `search_from` or later.
    """
    registry = chain.registry
    wanted = (eddsa.key_hash(key), keccak256(schema.published()), payer.address)
    with payer.job(chain.node, "register", registry.address, wanted[0], wanted[1].hex()) as job:
        # A kill between the job's end and the database's commit leaves only the chain's record.
        for issuer in range(registry.count(), search_from - 1, -1) if search_from else ():
            state = registry.state(issuer)
            if (state.key_hash, state.schema_hash, state.publisher) == wanted:
                return issuer
        return registry.registered_in(job.send_once(registry.register(key, schema)))


def read_identity(
    home: IssuerHome, database: Database, chain: Chain
) -> tuple[IssuerRef, Schema, int]:
    """Give the issuer's entry, schema and key hash, once this registry is seen to hold them."""
    with database.reading() as connection:
        row = connection.execute(identity.select()).first()
    if row is None:
        raise home.absent()
    ref = IssuerRef(chain_id=row.chain_id, registry=row.registry, id=row.issuer)
    if not (
        ref == chain.registry.ref(ref.id)
        and ref.id <= chain.registry.count()
        and str(chain.registry.state(ref.id).key_hash) == row.key_hash
    ):
        raise VdpError(
            "wrong-deployment",
            f"The issuer in {home.home} isn't registered in this deployment. Check --deployment; "
            "if a local chain was restarted, start again with another --home.",
        )
    return ref, Schema.from_bytes(row.schema, "The issuer's stored schema"), int(row.key_hash)


def unlock(home: IssuerHome, passphrase: str, key_hash: int) -> IssuerKeys:
    """Decrypt the home's keys, and check that they are the registered issuer's."""
    keys = IssuerKeys.load(home.key, passphrase)
    if eddsa.key_hash(keys.signing.public_key) != key_hash:
        raise VdpError("wrong-file", f"{home.key} is another issuer's key. Restore this one's.")
    return keys
