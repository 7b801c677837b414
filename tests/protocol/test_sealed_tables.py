"""Which group a response's labels put it in, against a plain reading of its row in the roster."""

import random
import re
from datetime import date, timedelta
from decimal import Decimal

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.offline import asking
from tests.support.rosters import csv_text
from tests.support.sealed_offline import HAPPY, STAFF, TODAY, compiled, opening_of, read, staff_file

FACULTY = {
    "id": "faculty",
    "attribute": "department",
    "groups": {"Science": ["physics", "Biology"], "Arts": ["Law", "Music"]},
}


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    """Each person's cells, with the codes that the roster's reader gave them."""
    source, rows = random.Random(1), []
    birthdays = [
        TODAY.replace(year=TODAY.year - age) + timedelta(days)
        for age in range(131)
        for days in (-1, 0, 1)
    ]
    for number, born in enumerate([*birthdays, date(2000, 2, 29), ""]):
        rows.append(
            {
                "id": number,
                "department": source.choice(STAFF.attributes["department"].options),
                "gender": source.choice(["Woman", "Not stated", "Man", ""]),
                "member": source.choice(["yes", "no", ""]),
                "rating": Decimal(number % 102 - 25) / 10 if number % 102 < 101 else "",
                "born": born,
                "pay": max(0, 10_000 * source.randint(0, 20) - source.randint(0, 1)),
                "site": f"Site {number % 300}",
            }
        )
    path = tmp_path_factory.mktemp("staff") / "roster.csv"
    path.write_text(csv_text([rows[0].keys(), *(row.values() for row in rows)]))
    return list(zip(rows, (each.codes for each in vdp.read_roster(path, STAFF)), strict=True))


def age(row):
    born = row["born"]
    return born and TODAY.year - born.year - ((TODAY.month, TODAY.day) < (born.month, born.day))


def band(value, first, *later):
    """The name of the last band that starts at or below the value."""
    if value == "":
        return "not stated"
    return [first, *(name for start, name in later if value >= Decimal(start))][-1]


def faculty(row):
    names = {"Physics": "Science", "Biology": "Science", "Law": "Arts", "Music": "Arts"}
    return names.get(row["department"], "Other")


def member(row):
    return row["member"] or "not stated"


DECADES = [(start, f"{start} to {start + 9}") for start in range(10, 120, 10)]
UNITS = [(start, f"{start}.0 to {start + Decimal('0.9')}") for start in range(-2, 7)]
CASES = {
    "a choice with a real Other": (["department"], lambda row: row["department"]),
    "named groups, and an option left out": ([FACULTY], faculty),
    "a real not stated takes the missing": (["gender"], lambda row: row["gender"] or "Not stated"),
    "a yes/no": (["member"], member),
    "a yes/no with its own names": (
        [{"attribute": "member", "groups": {"In": [True], "Out": ["no"]}}],
        lambda row: {"yes": "In", "no": "Out", "": "not stated"}[row["member"]],
    ),
    "decimals below zero": (
        ["rating"],
        lambda row: band(row["rating"], "-2.5 to -2.1", *UNITS, (7, "7.0 to 7.5")),
    ),
    "named bands with a gap, and ends beyond the schema's": (
        [{"attribute": "rating", "groups": {"Good": ["2.45", 99], "Bad": [-99, "-0.05"]}}],
        lambda row: band(row["rating"], "Bad", (0, "0.0 to 2.4"), ("2.5", "Good")),
    ),
    "a first band narrower than the rest": (
        [{"attribute": "pay", "groups": {"B": [10_000, 49_999], "C": [50_000, 89_999]}}],
        lambda row: band(
            row["pay"], "0 to 9999", (10_000, "B"), (50_000, "C"), (90_000, "90000 to 200000")
        ),
    ),
    "ages": (["born"], lambda row: band(age(row), "0 to 9", *DECADES, (120, "120 or more"))),
    "named ages": (
        [{"attribute": "born", "groups": {"Young": [18, 24], "Old": [65, 200]}}],
        lambda row: band(age(row), "0 to 17", (18, "Young"), (25, "25 to 64"), (65, "Old")),
    ),
    "two tables of one attribute": (["department", FACULTY], faculty),
    "a cross": (
        [FACULTY, "member", {"id": "both", "cross": ["faculty", "member"]}],
        lambda row: f"{faculty(row)} × {member(row)}",
    ),
    "a cross of a cross": (
        [
            *(FACULTY, "member", "gender"),
            {"id": "two", "cross": ["member", "faculty"]},
            {"id": "three", "cross": ["gender", "two"]},
        ],
        lambda row: f"{row['gender'] or 'Not stated'} × {member(row)} × {faculty(row)}",
    ),
    "the most options": (
        [{"attribute": "site", "groups": {"Far": [f"Site {n}" for n in range(253, 300)]}}],
        lambda row: row["site"] if row["id"] % 300 < 253 else "Far",
    ),
}


def assert_groups(file, people, expected):
    survey = read(opening_of(file))
    table = survey.tables[-1]
    found = [table.groups[table.group_of(survey.asked.labels_of(codes))] for _, codes in people]
    assert found == [expected(row) for row, _ in people]


@pytest.mark.parametrize(("tables", "expected"), CASES.values(), ids=CASES)
def test_everyone_is_in_the_group_that_the_roster_gives(people, tables, expected):
    assert_groups(staff_file(*tables), people, expected)


def test_groups_that_are_read_from_a_finer_questions_word(people):
    table = {"attribute": "born", "groups": {"Young": [0, 29], "Old": [30, 127]}}
    signed = [asking("born", min=20, max=69, step=5), *map(asking, ("pay", "rating", "department"))]
    stated = [each for each in people if each[0]["born"]]
    file = staff_file(table, questions=[HAPPY, *signed])
    assert_groups(file, stated, lambda row: band(age(row), "Young", (30, "Old")))
    assert read(opening_of(file)).tables[0].groups == ("Young", "Old")


def grouped(attribute, **groups):
    return {"attribute": attribute, "groups": groups}


def crossing(*ids):
    return {"id": "both", "cross": ids}


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        (["departmnt"], 'no attribute "departmnt". Did you mean "department"?'),
        ([grouped("department", A=["Musik"])], 'options. Did you mean "Music"?'),
        ([grouped("department", A=["Law"], B=["law"])], '"Law" is in both "A" and "B"'),
        ([grouped("department", law=["Music"])], "two groups would have one name"),
        ([grouped("member", All=["yes", "no"])], "everyone would be in one group"),
        ([grouped("pay", All=[0, 10**6])], "everyone would be in one group"),
        ([grouped("pay", A=[0, 10], B=[10, 20])], "its bands overlap"),
        ([grouped("pay", A=[0, 10], B=[0, 10])], "its bands overlap"),
        ([grouped("pay", A=[0, 30], B=[10, 20])], "its bands overlap"),
        ([grouped("pay", A=[5])], 'give "A" a least and a greatest value'),
        ([grouped("pay", A=[20, 10])], 'no value lies within "A"'),
        ([grouped("rating", A=["0.01", "0.09"])], 'no value lies within "A"'),
        ([grouped("born", A=["1990-01-01", "1999-12-31"])], '"1990-01-01" isn\'t a number'),
        ([grouped("pay", A=[0, 0], B=[1, 999])], "1,001 equal steps, and the most is 254"),
        (["site"], "300 of its options told apart, and the most is 254"),
        (["gender", crossing("gender", "member")], 'crosses "member", which is neither a table'),
        ([crossing("both", "both")], 'crosses "both", which is neither a table'),
        (["department", FACULTY, crossing("faculty", "department")], "an attribute with itself"),
        (
            [
                *(CASES["the most options"][0][0], "born", "member"),
                *({"id": "two", "cross": ["born", "member"]}, crossing("site", "two")),
            ],
            "10,710 groups, and the most is 4,096",
        ),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tables, cause):
    with refused("invalid-survey", re.escape(cause)):
        compiled(staff_file(*tables))
