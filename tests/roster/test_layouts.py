"""The example roster, saved in the ways that people save files, reads the same."""

import codecs
import csv

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.rosters import EXAMPLE_ROWS, csv_text, schema_of, values_in
from tests.support.world import ROSTER, SCHEMA
from vdp_chain.roster import delimited, table

HEADER, *BODY = ROWS = EXAMPLE_ROWS[:41]
TEXT = csv_text(ROWS)
YES = schema_of(member={"type": "yes-no", "optional": True})


def with_cells(change):
    return csv_text([[change(cell) for cell in row] for row in ROWS])


def with_ages(change, **dialect):
    return csv_text([HEADER, *([row[0], change(int(row[1])), *row[2:]] for row in BODY)], **dialect)


FORMS = {
    "semicolons": csv_text(ROWS, delimiter=";"),
    "tabs": csv_text(ROWS, delimiter="\t"),
    "bars": csv_text(ROWS, delimiter="|"),
    "a separator line": "sep=;\n" + csv_text(ROWS, delimiter=";"),
    "all quoted": csv_text(ROWS, quoting=csv.QUOTE_ALL),
    "all quoted, with semicolons": csv_text(ROWS, quoting=csv.QUOTE_ALL, delimiter=";"),
    "spaces round quotes": csv_text(ROWS, quoting=csv.QUOTE_ALL).replace(",", " , "),
    "windows line ends": TEXT.replace("\n", "\r\n"),
    "doubled carriage returns": TEXT.replace("\n", "\r\r\n"),
    "old mac line ends": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "ctrl-z": TEXT + "\x1a",
    "nul padding": TEXT.replace("\n", "\0\0\n"),
    "utf-8 mark": codecs.BOM_UTF8 + TEXT.encode(),
    "utf-16": csv_text(ROWS, delimiter="\t").encode("utf-16"),
    "utf-16 with no mark": TEXT.encode("utf-16-le"),
    "utf-16 big-endian": TEXT.encode("utf-16-be"),
    "utf-32": TEXT.encode("utf-32"),
    "curly apostrophes in windows-1252": TEXT.replace("'", "’").encode("cp1252"),
    "title rows": 'Panel; wave "2", final\nid,export\n\n' + TEXT,
    "empty rows": TEXT.replace("\n", "\n\n,,,,,\n"),
    "empty columns": csv_text([["", *row, "", ""] for row in ROWS]),
    "extra columns": csv_text([["notes", *HEADER], *(["a, b\nc", *row] for row in BODY)]),
    "an unnamed index": csv_text([["", *HEADER], *([n, *row] for n, row in enumerate(BODY))]),
    "columns reversed": csv_text([row[::-1] for row in ROWS]),
    "header in other words": TEXT.replace("votes_dole", "Votes Dole").replace("id,", "#ID,", 1),
    "upper case": with_cells(str.upper),
    "padding": with_cells(lambda cell: f" {cell}\u00a0"),
    "two files joined": (csv_text(ROWS[:9]) + "\ufeff" + csv_text([HEADER, *ROWS[9:]])),
    "comments": "# made by hand\n" + csv_text(ROWS[:9]) + "# wave 2\n" + csv_text(ROWS[9:]),
    "totals and a footnote": TEXT + "Total,1880,,,,160\n\nSource: ANES\n(40 rows)\n",
    "36.0": with_ages(lambda age: f"{age}.0"),
    "36,00": with_ages(lambda age: f"{age},00", delimiter=";"),
    "36.000": with_ages(lambda age: f"{age}.000"),
    "3.6e+01": with_ages(lambda age: f"{age:.2e}"),
    "3,60E+01": with_ages(lambda age: f"{age:.2E}".replace(".", ",")),
    "true and false": TEXT.replace(",yes,", ",TRUE,").replace(",no,", ",FALSE,"),
    "1.0 and 0.0": TEXT.replace(",yes,", ",1.0,").replace(",no,", ",0.0,"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "roster.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def test_the_example_is_read_as_written():
    assert len(ROSTER) == 944
    assert SCHEMA.decode(ROSTER[0].codes) == {
        "age": 36,
        "votes_dole": True,
        "party": "Republican",
        "education": "High school graduate",
        "tv_news_days": 7,
    }


@pytest.mark.parametrize("form", FORMS)
def test_every_ordinary_form_reads_the_same(saved, form):
    assert vdp.read_roster(saved(FORMS[form]), SCHEMA) == ROSTER[:40]


@pytest.mark.parametrize(
    ("encoding", "options"),
    [
        ("cp1252", ["Zürich", "Genève"]),
        ("mac_roman", ["Zürich", "Genève"]),
        ("cp850", ["Zürich", "Genève"]),
        ("cp1250", ["Łódź", "Kraków"]),
        ("cp1251", ["Київ", "Львів"]),
        ("cp932", ["東京", "大阪"]),
    ],
)
def test_the_schema_names_the_code_page(saved, encoding, options):
    text = f"id,city\n{options[1]},{options[0]}\nb,{options[1]}\n"
    plain = schema_of(city={"type": "choice", "options": options})
    named = vdp.Schema(**dict(plain) | {"encoding": encoding})
    expected = {options[1]: options[:1], "b": options[1:]}
    assert values_in(saved(text.encode(encoding)), named) == expected
    # The key needn't change when someone saves the roster as Unicode.
    assert values_in(saved(text), named) == expected
    assert named.published() == plain.published()
    # Without the key it is read right, or refused with the remedy.
    try:
        assert values_in(saved(text.encode(encoding)), plain) == expected
    except vdp.VdpError as error:
        assert encoding != "cp1252" and "set encoding in the schema" in error.message


def test_a_header_in_another_code_page_names_the_key(saved):
    schema = schema_of(**{"місто": {"type": "yes-no"}})
    with refused("invalid-roster", "(?s)no column.*set encoding in the schema"):
        vdp.read_roster(saved("id,місто\na,yes\n".encode("cp1251")), schema)


@pytest.mark.parametrize("name", ["klingon", "hex", "utf\0"])
def test_an_encoding_that_is_none(name):
    with pytest.raises(ValueError, match="is no encoding"):
        vdp.Schema(**dict(YES) | {"encoding": name})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "cp1252"])
def test_a_short_file_is_never_read_by_guessing(saved, encoding):
    for person in ("Zoë", "Ñandú", "ÉÉÉ", "Åsa", "½ – €5", "Genève"):
        path = saved(f"id,member\n{person},yes\n".encode(encoding))
        assert list(values_in(path, YES)) == [person]


def test_one_old_row_in_a_utf8_file_changes_nobodys_id(saved):
    path = saved("id,member\nZoë,yes\n".encode() + "José,no\n".encode("cp1252"))
    with refused("invalid-roster", "(?s)row 2.*its row is in UTF-8.*Save it as CSV UTF-8"):
        vdp.read_roster(path, YES)


def test_ids_stay_text(saved):
    ids = ["007", "7", "7.0", "1e5", "NA", "TRUE", "+15550100", "12345678901234567890"]
    path = saved(csv_text([("id", "member"), *((id_, "yes") for id_ in ids), ('="0042"', "no")]))
    assert list(values_in(path, YES)) == [*ids, "0042"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1.23457E+11,yes", 'row 2, column "id": a spreadsheet has turned the id'),
        (",yes", 'row 2, column "id": the id is missing'),
        ("a\x1b[2Jb,yes", r'"a\\x1b\[2Jb" isn\'t an id'),
        ("é,yes\ne\u0301,no", 'row 3, column "id": the id "é" is also in row 2'),
        ("a,yes,please", "row 2, it has more cells than the header"),
        ("", "no people under it"),
    ],
)
def test_faulty_rows_are_named(saved, rows, cause):
    with refused("invalid-roster", cause):
        vdp.read_roster(saved(f"id,member\n{rows}\n"), YES)


def test_an_open_quote_cant_swallow_people(saved):
    with refused("invalid-roster", "row 2: a quote is never closed"):
        vdp.read_roster(saved('id,member,notes\na,yes,"tall\nb,no,\nc,no,"short"\n'), YES)


def test_a_person_with_no_values_is_no_footer(saved):
    path = saved("id,member\ntotal,yes\nb,no\nc\n")
    assert values_in(path, YES) == {"total": [True], "b": [False], "c": [None]}


def test_what_was_passed_over_is_told(saved):
    path = saved("Staff\nid;member;phone\na;yes;1\nTotal;1;\n")
    assert vdp.inspect_roster(path, YES).notes == [
        "Read as UTF-8 text, separated by semicolons, with the header in row 2.",
        'Columns that the schema doesn\'t use: "phone".',
        "Rows skipped as comments, totals or headers: 4.",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT.replace("party", "partey"), 'no column "party". Did you mean "partey"'),
        (csv_text([[*row, row[1]] for row in ROWS]), 'two columns named "age", numbers 2 and 7'),
        (csv_text(BODY), "has no header"),
        ("", "has no header"),
        (bytes(range(1, 256)) * 9, "neither text nor a workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old .xls workbook"),
    ],
    ids=["mistyped", "doubled", "headless", "empty", "binary", "xls"],
)
def test_a_file_that_doesnt_fit_says_why(saved, content, cause):
    with refused("invalid-roster", cause):
        vdp.read_roster(saved(content), SCHEMA)


def test_all_problems_come_at_once_with_row_column_and_value(saved):
    rows = [list(row) for row in ROWS]
    rows[1][1], rows[2][2], rows[30][3], rows[30][5] = "200", "maybe", "Republcan", ""
    with pytest.raises(vdp.VdpError) as caught:
        vdp.read_roster(saved("Title\n" + csv_text(rows)), SCHEMA)
    summary, *lines = caught.value.message.split("\n")
    assert "4 problems" in summary
    starts = [
        'row 3, column "age": "200" is outside 0 to 127',
        'row 4, column "votes_dole": "maybe" is neither',
        'row 32, column "party": "Republcan" isn\'t one of the options. Did you mean "Republican"',
        'row 32, column "tv_news_days": the value is missing',
    ]
    assert [line.strip()[: len(start)] for line, start in zip(lines, starts, strict=True)] == starts


def test_a_fault_in_every_row_doesnt_hide_a_rare_one(saved):
    rows = [("id", "member"), *((n, "maybe") for n in range(5000)), ("last", "never")]
    with refused("invalid-roster", r'(?s)5,001 problems.*rows 2 to 5001.*row 5002.*"never"'):
        vdp.read_roster(saved(csv_text(rows)), YES)


def test_a_column_of_nothing_but_faults_is_cut_short(saved):
    with refused("invalid-roster", r"(?s)at least 1,000 problems.*rows 2 to 1001.*are alike\.$"):
        vdp.read_roster(
            saved(csv_text([("id", "member"), *((n, f"x{n}") for n in range(3000))])), YES
        )


def test_limits_of_size(saved):
    path = saved("")
    with path.open("wb") as file:
        file.truncate(table.MAX_BYTES + 1)
    with refused("file-too-large", "512 MiB"):
        vdp.read_roster(path, YES)
    with refused("file-too-large", "8,388,608 lines"):
        vdp.read_roster(saved(b"id,member\n" + b"\n" * delimited.MAX_LINES), YES)
    with refused("invalid-roster", "row 2: it has 1,000,000 characters"):
        vdp.read_roster(saved("id,member\n" + "," * 2_000_000), YES)
    with refused("invalid-roster", "131,072 characters"):
        vdp.read_roster(saved("id,member\na," + "y" * 200_000), YES)


def test_check_prints_rows_with_no_chain(saved, command, tmp_path):
    schema = tmp_path / "schema.toml"
    schema.write_text(
        'name = "Staff"\n[attributes.born]\ntype = "date"\ncolumn = "Date of birth"\n'
        '[attributes.pay]\ntype = "number"\nmin = 0\nmax = 9999\ndecimals = 2\noptional = true\n'
    )
    check = ("issuer", "check", saved("ID;Date of birth;Pay\n01;13.4.1985;1.200,5\n02;3.4.1985;\n"))
    assert command.ok(*check, "--schema", schema) == {
        "rows": [
            {"id": "01", "born": "1985-04-13", "pay": 1200.5},
            {"id": "02", "born": "1985-04-03", "pay": None},
        ]
    }
    shown = command(*check, "--schema", schema)
    assert "2 people, and no problems.\nValues are missing: pay for 1." in shown.out
    assert 'Column "Date of birth" is read with day first.' in shown.err
    assert not (tmp_path / "home").exists()
