import subprocess

import pytest

from tests.formats.samples import QUICK_PASSPHRASE, SAMPLES, copied_home, quick_wallet, sample_chain
from tools.system_packages import find_postgresql


@pytest.fixture(scope="module")
def samples():
    """The first release's, unless a module or a test names others."""
    return SAMPLES


@pytest.fixture(scope="module")
def module_chain(samples):
    with sample_chain(samples) as chain:
        yield chain


@pytest.fixture
def chain(module_chain):
    snapshot = module_chain.node.request("evm_snapshot")
    yield module_chain
    module_chain.node.request("evm_revert", snapshot)


@pytest.fixture
def home(tmp_path, samples):
    return copied_home(tmp_path, samples)


@pytest.fixture
def on_samples(command, chain, home, samples):
    """`vdp` on the samples' chain and in their home, whose wallet opens quickly."""
    quick_wallet(home, samples)
    command.variables |= {
        "VDP_RPC_URL": chain.node.name,
        "VDP_DEPLOYMENT": str(samples / "deployment.json"),
        "VDP_PASSPHRASE": QUICK_PASSPHRASE,
    }
    return command


@pytest.fixture
def restored(postgresql, samples):
    url = postgresql.new_database()
    flags = (
        "--quiet",
        "--no-psqlrc",
        "--set=ON_ERROR_STOP=1",
        "--file",
        samples / "postgresql.sql",
    )
    subprocess.run([find_postgresql() / "psql", *flags, url], check=True, capture_output=True)
    return url
