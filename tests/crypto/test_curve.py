"""The quick ways to multiply and commit on Baby Jubjub, against plain multiplication."""

import hashlib
import itertools
import random
from functools import reduce

import pytest

from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto.babyjubjub import BASE, IDENTITY, SUBGROUP_ORDER, Point
from vdp_chain.crypto.commitment import blinding_generator, commit, word_generators
from vdp_chain.crypto.field import SCALAR_ORDER

SOURCE = random.Random(1)
SCALARS = [
    *(0, 1, 2, SUBGROUP_ORDER - 1, SUBGROUP_ORDER, SUBGROUP_ORDER + 1, 2**251 - 1, 2**251, 2**256),
    *(SOURCE.getrandbits(251) for _ in range(4)),
]
POINT = curve.multiply(BASE, 3**150)
OF_ORDER_TWO = Point(0, SCALAR_ORDER - 1)


def has_a_point(y):
    """By Euler's criterion."""
    square = (1 - y * y) * pow(168700 - 168696 * y * y, -1, SCALAR_ORDER)
    return pow(square, SCALAR_ORDER // 2, SCALAR_ORDER) <= 1


@pytest.mark.parametrize("scalar", SCALARS, ids=range(len(SCALARS)))
def test_the_ladder_and_the_table(scalar):
    assert curve.multiply_base(scalar) == curve.multiply(BASE, scalar)
    for point in (IDENTITY, BASE, POINT):
        assert curve.multiply_y(point.y, scalar) == curve.multiply(point, scalar).y


def test_sums_and_linear_combinations():
    terms = list(zip(itertools.cycle([BASE, POINT, IDENTITY]), SCALARS))
    products = list(itertools.starmap(curve.multiply, terms))
    assert curve.linear_combination(terms) == curve.sum_of(products) == reduce(curve.add, products)
    assert curve.linear_combination([(BASE, 0)]) == curve.sum_of([]) == IDENTITY


def test_a_point_is_found_from_its_y_if_there_is_one():
    found = {y: curve.point_at(y) for y in [*range(40), SCALAR_ORDER - 1, POINT.y]}
    assert {y for y in found if found[y]} == set(filter(has_a_point, found)) != found.keys()
    for point in filter(None, found.values()):
        assert curve.is_on_curve(point)
        assert point.x <= SCALAR_ORDER // 2


def test_only_points_of_the_prime_order_are_in_the_subgroup():
    assert curve.is_in_subgroup(POINT)
    beyond_the_field = Point(POINT.x + SCALAR_ORDER, POINT.y)
    others = [IDENTITY, OF_ORDER_TWO, curve.add(POINT, OF_ORDER_TWO), Point(1, 1), beyond_the_field]
    assert not any(map(curve.is_in_subgroup, others))


def test_each_generator_is_eight_times_the_first_point_that_its_name_hashes_to():
    named = {f"vdp-chain word {place}": each for place, each in enumerate(word_generators())}
    named["vdp-chain blinding"] = blinding_generator()
    assert len({each.y for each in [BASE, *named.values()]}) == 23
    for name, generator in named.items():
        digests = (hashlib.sha256(f"{name}/{turn}".encode()).digest() for turn in itertools.count())
        y = next(filter(has_a_point, (int.from_bytes(each) % SCALAR_ORDER for each in digests)))
        assert generator == curve.multiply(curve.point_at(y), 8)
        assert curve.is_in_subgroup(generator)


def test_commitments_add_up():
    first, second = ([SOURCE.getrandbits(239) for _ in range(22)] for _ in range(2))
    points = map(curve.multiply, [*word_generators(), blinding_generator()], first)
    assert commit(first[:-1], first[-1]) == reduce(curve.add, points)
    *words, blinding = map(sum, zip(first, second, strict=True))
    both = (commit(each[:-1], each[-1]) for each in (first, second))
    assert commit(words, blinding) == curve.add(*both)
