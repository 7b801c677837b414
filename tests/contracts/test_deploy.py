import pytest

import vdp_chain as vdp
from scripts import deploy
from vdp_chain.proving.circuits import CIRCUIT_1
from vdp_chain.proving.keys import development_key


def test_the_script_deploys_what_the_package_expects(web3, tmp_path, monkeypatch):
    path = tmp_path / "deployment.json"
    monkeypatch.setenv("VDP_DEPLOYMENT", str(path))
    monkeypatch.setenv("VDP_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("VDP_PRIVATE_KEY", raising=False)
    deploy.main()

    chain = vdp.Chain(vdp.Node(web3.provider.endpoint_uri), vdp.Deployment.load(path))
    chain.check_contracts(development_key(CIRCUIT_1))
    assert chain.surveys.count() == 0
    with pytest.raises(SystemExit, match="Unknown option"):
        deploy.main("allow-anything")
