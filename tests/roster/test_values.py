"""Numbers, dates, yes and no, and missing values: read rightly, or refused. Never guessed."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.checks import refused
from tests.support.rosters import csv_text, schema_of, values_in
from vdp_chain.roster.dates import DAY_FIRST, MONTH_FIRST, read_date
from vdp_chain.roster.numbers import read_number

MONEY = {"type": "number", "min": -(10**7), "max": 10**7, "decimals": 2}
WHOLE = {"type": "number", "min": 0, "max": 10**7}
DATE = {"type": "date"}


@pytest.fixture
def column(tmp_path):
    def read(attribute, *cells, delimiter=","):
        path = tmp_path / "roster.csv"
        path.write_bytes(csv_text([("id", "it"), *enumerate(cells)], delimiter=delimiter).encode())
        return [value for (value,) in values_in(path, schema_of(it=attribute)).values()]

    return read


@pytest.mark.parametrize(
    "cell",
    [
        *("1234.5", "1234,5", "1,234.50", "1.234,50", "1 234,5", "1\u202f234,5", "1’234.5"),
        *("+1234.5", "1.2345e3", "1,2345E+03", "$1,234.50", "1.234,50 €", "'1234.5", "01234.5"),
        *("\uff11\uff12\uff13\uff14.\uff15", "\u0661\u0662\u0663\u0664\u066b\u0665", "1234.4951"),
    ],
)
def test_spellings_of_a_number(column, cell):
    assert column(MONEY, cell) == [1234.5]


def test_negatives_and_lakhs(column):
    assert column(MONEY, "-5", "−5", "(5)", "5-", "-$5", "12,34,567") == [-5] * 5 + [1234567]


@pytest.mark.parametrize(
    "cell", ["1,23,4", "1.2.3", "12 34", "10²", "½", "5-7", "inf", "1e999", "0x10", "5 kg"]
)
def test_what_is_no_number(column, cell):
    with refused("invalid-roster", 'row 2, column "it"'):
        column(MONEY, cell)


@pytest.mark.parametrize(
    ("attribute", "cells", "values"),
    [
        (MONEY, ["1,234", "2,5"], [1.23, 2.5]),
        (MONEY, ["1,234", "2.5"], [1234, 2.5]),
        (MONEY, ["1.234", "1.000.000"], [1234, 10**6]),
        (MONEY | {"decimal_mark": ","}, ["1.234", "1,234"], [1234, 1.23]),
        (WHOLE, ["52,000", "950"], [52000, 950]),
        ({"type": "number", "min": 0, "max": 3, "decimals": 3}, ["1,655"], [1.655]),
        ({"type": "number", "min": 1000, "max": 99999}, ["52.000"], [52000]),
    ],
)
def test_the_column_or_the_schema_settles_a_separator(column, attribute, cells, values):
    assert column(attribute, *cells) == values


@pytest.mark.parametrize(
    ("attribute", "cells", "delimiter"),
    [
        (MONEY, ["1,234", "7"], ","),
        (WHOLE, ["1.234", "7"], ","),
        (WHOLE, ["1,234"], ";"),
        (MONEY, ["1,234", "2,5", "2.5"], ","),
        (WHOLE | {"max": 1000}, ["1,500"], ";"),
    ],
)
def test_an_unsettled_separator_names_the_key(column, attribute, cells, delimiter):
    with refused("invalid-roster", r"row 2.* is ambiguous.*Set decimal_mark"):
        column(attribute, *cells, delimiter=delimiter)


def test_a_number_out_of_bounds_isnt_read_another_way(column):
    with refused("invalid-roster", '"1500" is outside'):
        column(WHOLE | {"max": 1000}, "1,500")
    with refused("invalid-roster", "doesn't have the schema's decimal_mark"):
        column(MONEY | {"decimal_mark": ","}, "1.5")


@pytest.mark.parametrize(
    "cell",
    [
        *("1985-04-03", "1985/4/3", "1985.04.03", "19850403", "1985年4月3日", "3 April 1985"),
        *("April 3rd, 1985", "03-Apr-1985", "03APR1985", "Wednesday, 3rd of April 1985"),
        *("3. April 1985", "3 de abril de 1985", "3 avr. 1985", "1985-04-03 00:00:00"),
        *("1985-04-03T23:30:00-05:00", "1985-04-03T00:00:00.000Z", "Apr 3 1985 12:00 AM"),
    ],
)
def test_spellings_of_a_date(column, cell):
    assert column(DATE, cell) == ["1985-04-03"]


def test_one_clear_date_settles_its_column(column):
    assert column(DATE, "03/04/1985", "13/04/1985")[0] == "1985-04-03"
    assert column(DATE, "03/04/1985", "04/13/1985")[0] == "1985-03-04"
    assert column(DATE, "04/04/1985") == ["1985-04-04"]


@pytest.mark.parametrize(
    "others", [(), ("1990-01-13",), ("13.04.1985",), ("13/04/1985", "04/13/1985")]
)
def test_an_ambiguous_date_names_the_key(column, others):
    with refused("invalid-roster", r'"03/04/1985" is ambiguous.*1985-04-03 or 1985-03-04.*format'):
        column(DATE, "03/04/1985", *others)


@pytest.mark.parametrize(
    ("format_", "cell", "day"),
    [
        ("DD/MM/YYYY", "3.4.1985 00:00", "1985-04-03"),
        ("mm/dd/yyyy", "03/04/1985", "1985-03-04"),
        ("MM/DD/YYYY", "1985-04-03", "1985-04-03"),
        ("%d/%m/%Y", "03/04/1985", "1985-04-03"),
        ("DDMMYYYY", "03041985", "1985-04-03"),
        ("DD/MM/YY", "03/04/65", "1965-04-03"),
        ("DD-MMM-YY", "03-Apr-05", "2005-04-03"),
        ("%d/%m/%y", "03/04/65", "1965-04-03"),
        ("excel", "31140", "1985-04-03"),
        ("excel-1904", "29678.5", "1985-04-03"),
    ],
)
def test_format_settles_a_date(column, format_, cell, day):
    assert column(DATE | {"format": format_}, cell) == [day]


@pytest.mark.parametrize(
    ("attribute", "cell", "cause"),
    [
        (DATE, "03/04/85", "DD/MM/YY"),
        (DATE, "31140", 'format = "excel"'),
        (DATE, "1985-02-30", "isn't a date"),
        (DATE, "1985", "isn't a date"),
        (DATE | {"format": "DD/MM/YYYY"}, "04/13/1985", "schema's format"),
        (DATE | {"format": "DD/MM/YYYY"}, "03/04/85", "schema's format"),
        (DATE | {"format": "%Q"}, "03/04/1985", "schema's format"),
    ],
)
def test_what_is_no_date(column, attribute, cell, cause):
    with refused("invalid-roster", cause):
        column(attribute, cell)


def test_yes_and_no(column):
    yes, no = (
        ["Yes", "y", "TRUE", "1", "1.0", "1,0", "ja", "Oui", "✓"],
        ["NO", "n", "False", "0", "0.0", "nein", "faux"],
    )
    assert column({"type": "yes-no"}, *yes, *no) == [True] * len(yes) + [False] * len(no)
    with refused("invalid-roster", '"x" is neither yes nor no. The schema\'s map'):
        column({"type": "yes-no"}, "x")


def test_missing_values(column):
    cells = ["", "NA", "n/a", "#N/A", "NULL", "None", "nan", "-", "\\N", "Unknown", "-9", "-9.0"]
    assert set(column(WHOLE | {"optional": True, "missing_values": [-9]}, *cells)) == {None}
    assert column(WHOLE | {"default": 5}, "", "6") == [5, 6]
    with refused("invalid-roster", r'the value is missing \("NA"\)'):
        column(WHOLE, "NA")


def test_the_schema_comes_before_the_usual_spellings(column):
    choice = {"type": "choice", "options": ["None", "NA", "3"], "optional": True}
    assert column(choice, "none", "na", "3.0", "n/a") == ["None", "NA", "3", None]
    coded = {"type": "yes-no", "map": {"1": False, "2": True, "": False}}
    assert column(coded, "1", "2.0", "") == [False, True, False]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.decimals(-(10**9), 10**9, places=3), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_written_number_is_among_its_readings(number, marks):
    cell = f"{number:,f}".translate(str.maketrans(",.", marks))
    assert read_number(cell)[marks[1]] == number


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.dates(date(1800, 1, 1), date(2199, 1, 1)))
def test_a_written_date_is_among_its_readings(day):
    assert read_date(f"{day:%d/%m/%Y}", None)[DAY_FIRST] == day
    assert read_date(f"{day:%m-%d-%Y}", None)[MONTH_FIRST] == day
    assert set(read_date(f"{day:%a %d %b %Y}", None).values()) == {day}


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.text("0123456789.,-/ eE()amy²\u0661", max_size=14), st.sampled_from([None, "DMY", "excel"])
)
def test_no_cell_raises_anything_but_a_refusal(cell, format_):
    for read in (read_number, lambda text: read_date(text, format_)):
        try:
            assert read(cell)
        except ValueError as refusal:
            assert "isn't a" in str(refusal)
