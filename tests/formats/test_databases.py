"""Migrations against the released databases and today's tables, and the first PostgreSQL sample."""

import contextlib
import math

import pytest
import sqlalchemy as sa

import vdp_chain as vdp
from tests.formats.samples import SAMPLES, SAMPLES_2, of_each_release, written
from tests.support.checks import eventually
from tests.support.flood import contents
from vdp_chain.indexer import migrations as index_migrations
from vdp_chain.indexer import tables as index_tables
from vdp_chain.issuer import migrations as issuer_migrations
from vdp_chain.issuer import tables as issuer_tables
from vdp_chain.relayer import migrations as relayer_migrations
from vdp_chain.relayer import tables as relayer_tables
from vdp_chain.storage.database import Database

COMPONENTS = {
    "issuer": ("issuer/issuer.db", issuer_migrations.MIGRATIONS, issuer_tables.metadata),
    "index": ("index.db", index_migrations.MIGRATIONS, index_tables.metadata),
    "relayer": ("relayer.db", relayer_migrations.MIGRATIONS, relayer_tables.metadata),
}
#: Each release's version of each.
RELEASED = {
    SAMPLES: {"issuer": 1, "index": 1, "relayer": 1},
    SAMPLES_2: {"issuer": 3, "index": 2, "relayer": 2},
}
#: The issuer's database is always SQLite.
IN_POSTGRESQL = ("index", "relayer")

LAYOUT_QUERIES = {
    "sqlite": ["SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL"],
    "postgresql": [
        "SELECT table_name, ordinal_position, column_name, data_type, is_nullable, column_default "
        "FROM information_schema.columns WHERE table_schema = 'public'",
        "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
        "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint "
        "WHERE connamespace = 'public'::regnamespace",
    ],
}


def layout(location, steps):
    """Every table, column, index and constraint, once each component has had its steps."""
    for component, migrations in steps.items():
        Database(location, component, migrations).close()
    with contextlib.closing(Database(location, "none", ())) as database, database.reading() as db:
        rows = (
            row for query in LAYOUT_QUERIES[db.dialect.name] for row in db.execute(sa.text(query))
        )
        return sorted(" ".join(" ".join(map(str, row)).split()) for row in rows)


def released_steps(samples, *components):
    return {name: COMPONENTS[name][1][: RELEASED[samples][name]] for name in components}


def all_steps(*components):
    return {name: COMPONENTS[name][1] for name in components}


def as_declared(*components):
    return {name: [COMPONENTS[name][2].create_all] for name in components}


@of_each_release
@pytest.mark.parametrize("name", COMPONENTS)
def test_sqlite(samples, home, tmp_path, name):
    sample = home / COMPONENTS[name][0]
    assert layout(tmp_path / "then.db", released_steps(samples, name)) == layout(sample, {})
    today = layout(tmp_path / "declared.db", as_declared(name))
    assert layout(sample, all_steps(name)) == layout(tmp_path / "new.db", all_steps(name)) == today


@of_each_release
def test_postgresql(samples, postgresql, restored):
    new = postgresql.new_database
    assert layout(new(), released_steps(samples, *IN_POSTGRESQL)) == layout(restored, {})
    today, steps = layout(new(), as_declared(*IN_POSTGRESQL)), all_steps(*IN_POSTGRESQL)
    assert layout(restored, steps) == layout(new(), steps) == today


def test_the_index_in_postgresql_is_whole(chain, restored, tmp_path):
    with contextlib.closing(vdp.Index(restored, chain)) as index:
        assert (index.status().responses, index.status()) == (3, index.catch_up())
        assert index.reorgs == 0
    with contextlib.closing(vdp.Index.in_home(tmp_path, chain)) as anew:
        anew.catch_up()
    assert contents(restored) == contents(f"sqlite:///{tmp_path}/index.db")


def test_the_relayer_in_postgresql_finishes_its_queue(chain, restored):
    account, policy = (
        vdp.development_account(chain.node),
        vdp.RelayPolicy(wait=0, stuck_after=math.inf),
    )
    with contextlib.closing(vdp.Relayer(restored, chain, account, policy)) as relayer:
        assert relayer.totals() == {"queued": 1, "sent": 1, "confirmed": 0, "failed": 0}
        eventually(lambda: not relayer.step() and relayer.totals()["confirmed"] == 2)
    (_, signed_before), (queued, signed_now) = chain.surveys.accepted(3)
    dump = (SAMPLES / "postgresql.sql").read_text()
    assert [log.transaction in dump for log in (signed_before, signed_now)] == [True, False]
    assert str(int.from_bytes(queued.nullifier)) == written("response.json")["publicSignals"][0]
