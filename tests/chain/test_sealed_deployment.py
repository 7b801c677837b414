"""`vdp deploy --sealed`."""

import pytest

import vdp_chain as vdp
from vdp_chain.proving.circuits import CIRCUIT_2, CIRCUIT_3
from vdp_chain.proving.keys import development_key


@pytest.mark.parametrize("shares_registry", [True, False])
def test_it_deploys_protocol_3(rewound, shared_world, command, tmp_path, shares_registry):
    path = tmp_path / "sealed.json"
    sharing = ("--registry", rewound.deployment_path) if shares_registry else ()
    printed = command.ok("deploy", "--sealed", "--deployment", path, *sharing)
    deployment = vdp.Deployment.load(path)
    assert (printed, deployment.protocol) == (deployment.to_json(), 3)
    assert (deployment.registry == rewound.deployment.registry) == shares_registry
    vdp.Chain(rewound.node, deployment).check_contracts(development_key(CIRCUIT_3))


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (("--protocol", 2), "wrong-protocol"),
        (("--key", CIRCUIT_2.development_key.path), "wrong-circuit"),
    ],
)
def test_a_public_protocol_or_key_is_refused(shared_world, command, tmp_path, options, code):
    path, nonce = tmp_path / "sealed.json", shared_world.nonce()
    assert command.refused("deploy", "--sealed", "--deployment", path, *options)["code"] == code
    assert (path.exists(), shared_world.nonce()) == (False, nonce)
