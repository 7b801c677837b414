"""The contracts' Baby Jubjub, against Python's."""

import random

import pytest

from vdp_chain.chain.contracts.abi import Abi
from vdp_chain.chain.contracts.contract import Contract
from vdp_chain.chain.rpc.node import Node
from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto.babyjubjub import BASE, IDENTITY, SUBGROUP_ORDER, Point
from vdp_chain.crypto.commitment import hash_to_curve
from vdp_chain.crypto.field import SCALAR_ORDER as P

POINTS = [hash_to_curve(f"point {number}") for number in range(22)]
OF_ORDER_TWO = Point(0, P - 1)
EDGES = [IDENTITY, OF_ORDER_TWO, curve.point_at(0), BASE, Point(P - BASE.x, BASE.y), *POINTS[:2]]


@pytest.fixture(scope="module")
def harness(module_isolation, accounts, web3, CurveHarness):
    made = CurveHarness.deploy({"from": accounts[0]})
    return Contract(Node(web3.provider.endpoint_uri), Abi(made.abi), made.address)


def projective(point, z):
    return point.x * z % P, point.y * z % P, z


def affine(x, y, z):
    return Point(x * pow(z, -1, P) % P, y * pow(z, -1, P) % P)


def test_any_two_points_add_as_in_python(harness):
    source = random.Random(1)
    pairs = [(first, second) for first in EDGES for second in EDGES]
    calls = [[projective(each, source.randrange(1, P)) for each in pair] for pair in pairs]
    found = [affine(*each) for each in harness.read_each("add", calls)]
    assert found == [curve.add(*pair) for pair in pairs]


def test_points_are_equal_only_if_both_coordinates_are(harness):
    others = [*EDGES, Point(BASE.x, P - BASE.y)]
    calls = [(projective(BASE, 7), projective(each, P - 2)) for each in others]
    assert harness.read_each("equals", calls) == [each == BASE for each in others]


@pytest.mark.parametrize(
    "scalars",
    [
        [],
        [0, 1],
        [SUBGROUP_ORDER],
        [SUBGROUP_ORDER - 1, 2**252 - 1, 2**251],
        list(range(17)),
        [random.Random(seed).getrandbits(252) for seed in range(22)],
    ],
    ids=["none", "one", "the order", "the largest", "each digit", "the most terms"],
)
def test_a_linear_combination_is_the_sum_of_its_multiples(harness, scalars):
    expected = curve.sum_of(map(curve.multiply, POINTS, scalars))
    assert affine(*harness.read("linearCombination", POINTS, scalars)) == expected


def test_only_reduced_points_of_the_curve_are_on_it(harness):
    x, y = BASE
    off = [(0, 0), (x + 1, y), (x, y + 1), (x + P, y), (x, y + P), (P, 1)]
    assert harness.read_each("isOnCurve", EDGES) == [True] * len(EDGES)
    assert harness.read_each("isOnCurve", off) == [False] * len(off)
