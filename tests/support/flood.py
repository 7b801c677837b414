"""A world whose surveys can be given any number of responses, with no proofs."""

import contextlib
import secrets

import sqlalchemy as sa

import vdp_chain as vdp
from tests.support.world import World, survey_file
from vdp_chain.chain.deployment.deployment import Deployment
from vdp_chain.indexer import tables
from vdp_chain.protocol.values import ZERO_ADDRESS


class FloodWorld(World):
    """Its surveys contract is contracts/test/QuestionnaireFlood.sol, in front of the real code."""

    def __init__(self, url, folder, prover=None, **options):
        super().__init__(url, folder, prover, **options)
        self.enrol()
        self.flooder = self.deploy_built("QuestionnaireFlood", self.deployment.surveys)
        self.deployment = Deployment(**dict(self.deployment) | {"surveys": self.flooder.address})
        self.deployment.save(self.deployment_path)
        self.chain = vdp.Chain(self.node, self.deployment)
        self.chain.check_code = lambda: None
        self.surveyor = vdp.Surveyor(self.chain, self.account)
        self.node.request("anvil_impersonateAccount", self.account.address)

    def draft(self, **changes):
        return self.surveyor.draft(survey_file(**changes), self.issuer.id)

    def send_quickly(self, call):
        """Unsigned, and with no estimate. Returns whether it succeeded."""
        fields = {"from": self.account.address, "gas": hex(16_000_000), **call.to_rpc()}
        return self.node.request("eth_sendTransactionSync", fields)["status"] == "0x1"

    def flood(self, survey, count, seed=0):
        assert self.send_quickly(self.flooder.call("flood", survey, count, seed))

    def plant(self, survey, nullifier):
        """Record one response with this nullifier."""
        response = ([0] * 8, nullifier, 0, [0, 0], self.account.address, ZERO_ADDRESS)
        assert self.send_quickly(self.flooder.call("record", survey, [response]))

    def chain_at(self, url, **options):
        return vdp.Chain(vdp.Node(url), self.deployment, **options)


@contextlib.contextmanager
def flood_world(folder, **options):
    with vdp.devnet() as devnet:
        world = FloodWorld(devnet.url, folder, **options)
        with contextlib.closing(world.issuer):
            yield world


def contents(database_url):
    """Every row of an index. Of the checkpoints, only the newest: the rest record its history."""
    engine = sa.create_engine(database_url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.connect() as connection:
        found = {
            table.name: sorted(map(tuple, connection.execute(table.select())))
            for table in tables.metadata.sorted_tables
        }
    engine.dispose()
    return found | {tables.checkpoints.name: found[tables.checkpoints.name][-1:]}


def clean_contents(world, folder):
    """What a new index holds after one undisturbed run."""
    url = f"sqlite:///{folder / f'clean-{secrets.token_hex(4)}.db'}"
    with contextlib.closing(vdp.Index(url, world.chain_at(world.url))) as index:
        index.catch_up()
    return contents(url)


@contextlib.contextmanager
def rewinding(world):
    snapshot = world.snapshot()
    try:
        yield world
    finally:
        world.revert(snapshot)
