"""Files that could be read wrongly without a sound, or refused with the wrong advice."""

import io
import zipfile

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.rosters import csv_text, schema_of, values_in, workbook
from vdp_chain.roster import workbook as reader

YES = schema_of(member={"type": "yes-no"})
PERCENT = schema_of(it={"type": "number", "min": 0, "max": 100})
FRACTION = schema_of(it={"type": "number", "min": 0, "max": 1, "decimals": 2})
TWO = schema_of(member={"type": "yes-no"}, age={"type": "number", "min": 0, "max": 99})
SAS_ZERO = "5.397605346934028E-79"


@pytest.fixture
def saved(tmp_path):
    def save(content, number_format=None):
        path = tmp_path / "roster"
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8")
            return path
        for cell in content.active["B"][1:] if number_format else ():
            cell.number_format = number_format
        content.save(path)
        return path

    return save


def with_keys(schema, **keys):
    return vdp.Schema(**dict(schema) | keys)


def column(path, schema):
    return [values[0] for values in values_in(path, schema).values()]


def numbered(cells):
    return [("id", "it"), *enumerate(cells)]


@pytest.mark.parametrize("number_format", ["0%", "0.00%", '[Red]0.0" "%;-0%'])
def test_percent_cells_are_read_as_their_csv_is(saved, number_format):
    fractions, text = [0.06, 0.29, 0.4, 0.75], csv_text(numbered(["6%", "29 %", "40,0%", "%75"]))
    for schema, expected in ((PERCENT, [6, 29, 40, 75]), (FRACTION, fractions)):
        assert column(saved(workbook(numbered(fractions)), number_format), schema) == expected
        assert column(saved(text), schema) == expected
    assert "is read with 6% as 6." in vdp.inspect_roster(saved(text), PERCENT).notes[-1]


@pytest.mark.parametrize("number_format", ['0"%"', "0\\%", "0_%"])
def test_a_percent_sign_that_is_only_shown_scales_nothing(saved, number_format):
    assert column(saved(workbook(numbered([6])), number_format), PERCENT) == [6]


def test_percentages_that_leave_a_doubt(saved):
    with refused("invalid-roster", r'row 3.*"0.29" is ambiguous among percentages'):
        vdp.read_roster(saved(csv_text(numbered(["6%", "0.29", "0", "40"]))), PERCENT)
    with refused("invalid-roster", "outside 0 to 100. The cell is a percentage"):
        vdp.read_roster(saved(workbook(numbered([6])), "0%"), PERCENT)


def test_a_tiny_number_is_zero(saved):
    yes_no, coded = {"type": "yes-no"}, {"type": "choice", "options": ["1", "0"]}
    for zero, schema in [(0, FRACTION), (False, schema_of(it=yes_no)), ("0", schema_of(it=coded))]:
        assert column(saved(csv_text(numbered([SAS_ZERO, "-1e-300"]))), schema) == [zero] * 2
        assert column(saved(workbook(numbered([float(SAS_ZERO)]))), schema) == [zero]
    with refused("invalid-roster", "outside 1 to 9"):
        vdp.read_roster(
            saved(f"id,it\na,{SAS_ZERO}"), schema_of(it={"type": "number", "min": 1, "max": 9})
        )


@pytest.mark.parametrize(
    "ids",
    [("ann@example.org", "Ann@Example.org"), ("Ab", "aB"), ("P 02", "P02"), ("Ｐ2", "p2")],  # noqa: RUF001
)
def test_ids_that_look_alike(saved, ids):
    path = saved(csv_text([("id", "member"), (ids[0], "yes"), ("bob", "no"), (ids[1], "yes")]))
    with refused("invalid-roster", "1 problem.*\n.*likely a duplicate of .*exact_ids = true"):
        vdp.read_roster(path, YES)
    exact = with_keys(YES, exact_ids=True)
    assert len(vdp.read_roster(path, exact)) == 3
    assert exact.published() == YES.published()


@pytest.mark.parametrize(
    "rows",
    [
        ",Response,Open-Ended Response\n",
        ",,years\n",
        'ID,Are you a member?,Age (0-99)\n{"ImportId":"_recordId"},{"ImportId":"QID1"},{}\n',
    ],
)
def test_a_second_header_with_no_id_is_passed_over(saved, rows):
    found = vdp.inspect_roster(saved(f"id,member,age\n{rows}101,Yes,30\n102,No,40\n"), TWO)
    assert [person.id for person in found.people] == ["101", "102"]
    assert found.notes[-1].startswith("Rows skipped as comments, totals or headers: 2")


@pytest.mark.parametrize("row", ["text,yes/no,years", "Staff number,-,years"])
def test_one_that_could_be_a_person_is_named(saved, row):
    with refused("invalid-roster", "1 problem.*\n  row 2, .*second header.*correct it.$"):
        vdp.read_roster(saved(f"id,member,age\n{row}\n101,Yes,30\n102,No,40\n"), TWO)


@pytest.mark.parametrize("row", ["100,maybe,30", ",yes,years", ",,300", "100,,old"])
def test_a_faulty_first_person_is_no_header(saved, row):
    with refused("invalid-roster", 'row 2, column "'):
        vdp.read_roster(saved(f"id,member,age\n{row}\n101,Yes,30\n102,No,40\n"), TWO)


@pytest.mark.parametrize("count", [30, 250])
@pytest.mark.parametrize("year", [60, 1960])
def test_one_problem_on_many_rows_takes_one_line(saved, count, year):
    days = [f"{n % 6 + 1:02}/{n % 5 + 7:02}/{year + n % 37}" for n in range(count)]
    with pytest.raises(vdp.VdpError) as caught:
        vdp.read_roster(saved(csv_text(numbered([*days, ""]))), schema_of(it={"type": "date"}))
    _, common, rare = caught.value.message.split("\n")
    assert common.startswith(f'  rows 2 to {count + 1}, column "it": "{days[0]}"')
    assert "format" in common and "missing" in rare


def test_the_schema_names_the_sheet(saved):
    book = workbook([("id", "member"), ("a", "yes")])
    book.copy_worksheet(book.active)["A2"] = "b"
    with refused("invalid-roster", 'set sheet = "Sheet" in the schema'):
        vdp.read_roster(saved(book), YES)
    named = with_keys(YES, sheet="sheet copy")
    assert list(values_in(saved(book), named)) == ["b"]
    assert list(values_in(saved("id,member\nc,no"), named)) == ["c"]
    assert named.published() == YES.published()
    with refused("invalid-roster", 'no sheet "Shet". Did you mean "Sheet"'):
        vdp.read_roster(saved(book), with_keys(YES, sheet="Shet"))


def test_a_workbook_past_the_cell_limit_is_refused_unread(tmp_path, monkeypatch):
    content, path = io.BytesIO(), tmp_path / "wide.xlsx"
    workbook([("id", "member")]).save(content)
    rows = "".join(f'<row r="{n}"><c r="A{n}"/><c r="XFD{n}"/></row>' for n in range(2, 4200))
    with zipfile.ZipFile(content) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"</row>", b"</row>" + rows.encode()))
    read = []
    monkeypatch.setattr(reader, "_cell", lambda cell: read.append(cell) or cell.value)
    with refused("file-too-large", "over 67,108,864 cells"):
        vdp.read_roster(path, YES)
    assert len(read) == 2


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"a": [f"{n:032}" for n in range(975)]}, "bytes, and the registry holds 32,768. Shorten"),
        (
            {f"a{n}": ["x", "y"] for n in range(24)},
            "there are 24, and a credential holds at most 16",
        ),
        (
            {"a": list(map(str, range(1001)))},
            "options: it has too many entries: the most is 1,000.",
        ),
        ({"a": ["x"]}, "options: it has too few entries: the least is 2."),
    ],
)
def test_check_gives_a_schemas_limit(saved, command, tmp_path, attributes, cause):
    schema = tmp_path / "schema.toml"
    tables = (f'attributes.{a} = {{type = "choice", options = {o}}}' for a, o in attributes.items())
    schema.write_text("\n".join(['name = "T"', *tables]))
    error = command.refused("issuer", "check", saved("id,a\n1,x"), "--schema", schema)
    assert error["code"] == "invalid-schema" and cause in error["message"]
