import json
import random
from pathlib import Path

import pytest

from tools.node_tools import run
from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.poseidon import MAX_INPUTS, Tag, poseidon

pytestmark = pytest.mark.slow

source = random.Random(1)
HASHES = [
    [
        tag,
        *(
            source.choice([0, SCALAR_ORDER - 1, source.randrange(SCALAR_ORDER)])
            for _ in range(size)
        ),
    ]
    for tag in Tag
    for size in range(1, MAX_INPUTS + 1)
]
SCALARS = [
    0,
    1,
    curve.SUBGROUP_ORDER - 1,
    curve.SUBGROUP_ORDER,
    *(source.getrandbits(251) for _ in range(5)),
]
MESSAGE = source.randrange(SCALAR_ORDER)
KEY = eddsa.SigningKey(source.randbytes(32))


def as_text(values):
    return [str(int(value)) for value in values]


@pytest.fixture(scope="module")
def reference():
    asked = {
        "hashes": list(map(as_text, HASHES)),
        "scalars": as_text(SCALARS),
        "message": str(MESSAGE),
        "key": as_text(KEY.public_key),
        "signature": as_text(KEY.sign(MESSAGE)),
    }
    return json.loads(
        run("node", Path(__file__).with_name("reference.mjs"), stdin=json.dumps(asked))
    )


def test_hashes(reference):
    assert as_text(poseidon(*case) for case in HASHES) == reference["hashes"]


def test_multiples_of_the_base(reference):
    assert [as_text(curve.multiply_base(scalar)) for scalar in SCALARS] == reference["multiples"]
    assert [as_text(curve.multiply(curve.BASE, scalar)) for scalar in SCALARS] == reference[
        "multiples"
    ]


def test_signatures_in_both_directions(reference):
    assert reference["accepts"] is True
    key = curve.Point(*map(int, reference["key"]))
    signature = eddsa.Signature(*map(int, reference["signature"]))
    assert eddsa.verify(key, MESSAGE, signature)
    assert not eddsa.verify(key, MESSAGE + 1, signature)
    assert not eddsa.verify(key, MESSAGE, signature._replace(s=signature.s + curve.SUBGROUP_ORDER))


@pytest.mark.parametrize(
    "key", [curve.IDENTITY, curve.Point(0, SCALAR_ORDER - 1), curve.Point(1, 2)]
)
def test_a_key_of_small_order_or_off_the_curve_verifies_nothing(key):
    assert not eddsa.is_valid_key(key)
    assert not eddsa.verify(key, MESSAGE, eddsa.Signature(*curve.BASE, 1))


@pytest.mark.parametrize("inputs", [(), (SCALAR_ORDER,), (-1,), (0,) * (MAX_INPUTS + 1)])
def test_poseidon_refuses_what_the_circuit_would_read_otherwise(inputs):
    with pytest.raises(ValueError, match="expected"):
        poseidon(Tag.NOISE, *inputs)
