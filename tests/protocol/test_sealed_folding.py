"""The folding rule, against brute force in exact fractions that shares no code with it."""

import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest
from gmpy2 import mpq

from tests.support.checks import refused
from vdp_chain.protocol.sealing import folding
from vdp_chain.protocol.sealing.disjoint_bases import DisjointBases
from vdp_chain.protocol.sealing.folding import fold
from vdp_chain.protocol.sealing.tables import Factor, Table


def by_label(word, groups):
    return Factor(word, tuple(range(groups)), groups)


def table(name, *factors):
    groups = range(math.prod(each.groups for each in factors))
    return Table(name, tuple(f"{name} {group}" for group in groups), factors)


def sizes_of(rows):
    return {(row.heading.table, row.heading.name): row.heading.size for row in rows}


def spanning(basis, line):
    """The basis, with what is new in this line."""
    for pivot, known in basis:
        if factor := line[pivot]:
            line = [mine - factor * theirs for mine, theirs in zip(line, known, strict=True)]
    pivot = next((at for at, value in enumerate(line) if value), None)
    return basis if pivot is None else (*basis, (pivot, [mpq(x, line[pivot]) for x in line]))


def subsets(rows, sizes):
    """For every set of cells: how many responses are outside it, and how much rank it lacks."""
    alike = Counter()
    for line, size in zip(zip(*rows, strict=True), sizes, strict=True):
        alike[tuple(map(int, line))] += int(size)
    found = [(sum(sizes), ())]
    for line, size in alike.items():
        found += [(outside - size, spanning(basis, line)) for outside, basis in found]
    return [(outside, len(found[-1][1]) - len(basis)) for outside, basis in found]


def fewest_covered(rows, sizes):
    """The fewest responses whose removal lowers the rank, which some combination covers alone."""
    return min(outside for outside, lacking in subsets(rows, sizes) if lacking)


def has_disjoint_bases(rows, sizes, sets):
    """Edmonds's condition, tried on every set of cells."""
    return all(outside >= sets * lacking for outside, lacking in subsets(rows, sizes))


def leverages(rows, sizes):
    """By Gram and Schmidt's method."""

    def dot(first, second):
        return sum(map(math.prod, zip(first, second, sizes, strict=True)))

    orthogonal = []
    for row in rows:
        left = [mpq(int(each)) for each in row]
        for other in orthogonal:
            factor = dot(left, other) / dot(other, other)
            left = [mine - factor * theirs for mine, theirs in zip(left, other, strict=True)]
        if any(left):
            orthogonal.append(left)
    shares = ([value**2 / dot(each, each) for value in each] for each in orthogonal)
    return list(map(sum, zip(*shares, strict=True)))


def by_the_rule(tables, counts, min_group, refusals):
    """The groups that the written rule keeps. It counts the grounds on which it refuses others."""
    sizes, rows, kept = list(counts.values()), [[True] * len(counts)], set()
    for each in tables:
        candidates = {
            name: [each.group_of(labels) == group for labels in counts]
            for group, name in enumerate(each.groups)
        }
        size = {name: sum(itertools.compress(sizes, row)) for name, row in candidates.items()}
        for name in sorted(filter(size.get, size), key=size.get, reverse=True):
            tried = [*rows, candidates[name]]
            is_light = max(leverages(tried, sizes)) <= mpq(2, min_group)
            has_sets = has_disjoint_bases(tried, sizes, min_group)
            if is_light and has_sets:
                rows, kept = tried, kept | {(each.id, name)}
            elif size[name] >= min_group:
                refusals[is_light, has_sets] += 1
    return kept


def small_survey(source):
    min_group = source.choice([2, 3, 5, 5, 6])
    every = [bytes([*each, 0]) for each in itertools.product(range(4), range(3), range(2))]
    usual = [1, 1, 2, min_group - 1, min_group, min_group + 1, 2 * min_group, 40]
    counts = {labels: source.choice(usual) for labels in source.sample(every, 7)}
    department, role, gender = by_label(0, 4), by_label(1, 3), by_label(2, 2)
    tables = [
        table("faculty", Factor(0, (0, 0, 1, 1), 2)),
        table("department", department),
        table("role", role),
        table("gender", gender),
        table("role by gender", role, gender),
    ]
    return source.sample(tables, source.randint(2, 4)), counts, min_group


def test_no_combination_of_opened_rows_covers_too_few_and_no_allowed_row_is_lost():
    source, refusals = random.Random(1), Counter()
    for _ in range(80):
        tables, counts, min_group = small_survey(source)
        rows, sizes = fold(tables, counts, min_group), list(counts.values())
        opened = [[labels in row.labels for labels in counts] for row in rows]
        assert fewest_covered(opened, sizes) >= min_group
        assert max(leverages(opened, sizes)) <= mpq(2, min_group)

        named = {key for key in sizes_of(rows[1:]) if key[1] != "Other"}
        assert named == by_the_rule(tables, counts, min_group, refusals)
        assert all(row.heading.size == sum(map(counts.get, row.labels)) for row in rows)
        for each in tables:
            inside = [
                labels for row in rows if row.heading.table == each.id for labels in row.labels
            ]
            assert sorted(inside) == sorted(counts)
    # Many groups were large enough, and only the disjoint sets refused them.
    assert refusals[True, False] > 20


def test_disjoint_sets_are_found_whenever_they_exist_even_by_moving_responses():
    source, moved, failures = random.Random(2), Counter(), 0
    for _ in range(80):
        sets = source.randint(2, 4)
        sizes = np.array([source.randint(1, sets) for _ in range(7)])
        bases, rows = DisjointBases.of_everyone(sizes, sets), [np.ones(7, bool)]
        for _ in range(8):
            row = np.array([source.random() < 0.5 for _ in sizes])
            if np.linalg.matrix_rank(np.array([*rows, row], int)) == len(rows):
                continue
            grown = bases.with_row(row)
            assert (grown is not None) == has_disjoint_bases([*rows, row], sizes, sets)
            if grown is None:
                failures += 1
                continue
            moved[int((grown.cells[:, :-1] != bases.cells).sum())] += 1
            bases, rows = grown, [*rows, row]
            assert (np.bincount(bases.cells.ravel(), minlength=7) <= sizes).all()
            for cells in bases.cells:
                assert np.linalg.matrix_rank(np.array(rows, int)[:, cells]) == len(rows)
    assert failures > 20
    assert moved[1] > 5
    assert max(moved) > 1


def test_a_faculty_less_its_departments_is_never_its_small_one():
    counts = {bytes([at, 0, 0, 0]): size for at, size in enumerate([50, 30, 7, 60, 40])}
    faculty, department = Factor(0, (0, 0, 0, 1, 1), 2), by_label(0, 5)
    rows = fold([table("f", faculty), table("d", department)], counts, 10)
    assert sizes_of(rows) == {
        (None, ""): 187,
        ("f", "f 0"): 87,
        ("f", "f 1"): 100,
        ("d", "d 0"): 50,
        ("d", "d 3"): 60,
        ("d", "d 4"): 40,
        ("d", "Other"): 37,
    }
    assert rows[-1].heading.folded == ("d 1", "d 2")

    # A least size alone would open the department of 30 too, and so the one of 7.
    by_size_alone = [[1, 1, 1, 0, 0], [0, 0, 0, 1, 1], [1, 0, 0, 0, 0], [0, 1, 0, 0, 0]]
    assert fewest_covered(by_size_alone, list(counts.values())) == 7


def test_a_row_is_refused_if_one_response_would_weigh_too_much():
    """The last table passes every other test. With it, one response has a leverage of 0.42."""
    cells = {(1, 1, 1): 1, (1, 0, 0): 100, (0, 1, 0): 100, (0, 0, 0): 7, (0, 0, 1): 7}
    rows, sizes = [[1] * len(cells), *zip(*cells, strict=True)], list(cells.values())
    assert has_disjoint_bases(rows, sizes, 6)
    assert max(leverages(rows, sizes)) > mpq(2, 6)

    tables = [table(name, by_label(word, 2)) for word, name in enumerate("abc")]
    counts = {bytes([*labels, 0]): size for labels, size in cells.items()}
    names = [row.heading.name for row in fold(tables, counts, 6)[1:]]
    assert names == ["a 0", "a 1", "b 0", "b 1", "Other"]


def test_the_order_of_the_counts_and_labels_that_nobody_has_change_nothing():
    source = random.Random(3)
    for _ in range(20):
        tables, counts, min_group = small_survey(source)
        padded = {bytes([3, role, 1, 0]): 0 for role in range(3)} | counts
        shuffled = dict(source.sample(list(padded.items()), len(padded)))
        assert fold(tables, shuffled, min_group) == fold(tables, counts, min_group)


def test_among_equal_groups_the_earlier_is_opened():
    counts = {bytes([at, 0, 0, 0]): size for at, size in enumerate([3, 10, 10])}
    rows = fold([table("d", by_label(0, 3))], counts, 10)
    assert sizes_of(rows[1:]) == {("d", "d 1"): 10, ("d", "Other"): 13}


@pytest.mark.parametrize("name", ["Other", "other "])
def test_a_group_that_is_called_other_goes_with_the_rest(name):
    counts = {bytes([at, 0, 0, 0]): size for at, size in enumerate([50, 20, 2])}
    rows = fold([Table("d", (name, "Arts", "Law", "Music"), (by_label(0, 4),))], counts, 10)
    assert sizes_of(rows[1:]) == {("d", "Arts"): 20, ("d", "Other"): 52}
    assert rows[-1].heading.folded == (name, "Law", "Music")


def test_nothing_is_opened_for_fewer_than_the_least_group():
    assert sizes_of(fold([], {bytes(4): 10}, 10)) == {(None, ""): 10}
    for counts in ({}, {bytes(4): 9}):
        with refused("too-few-responses", "fewer than 10"):
            fold([], counts, 10)


def test_past_the_most_independent_rows_only_those_that_tell_nothing_new_are_opened(monkeypatch):
    monkeypatch.setattr(folding, "MOST_INDEPENDENT_ROWS", 3)
    counts = {bytes([at, 0, 0, 0]): 50 - at for at in range(4)}
    tables = [table("d", by_label(0, 4)), table("f", Factor(0, (0, 0, 1, 1), 2))]
    names = [row.heading.name for row in fold(tables, counts, 10)[1:]]
    assert names == ["d 0", "d 1", "Other", "f 0", "f 1"]
