"""XLSForms. What is imported must be a survey that can be opened."""

import io
import json
from datetime import date

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

import vdp_chain as vdp
from tests.fuzz.campaign import no_refusal
from tests.fuzz.mutation import any_text, changed_bytes, changed_rows, changed_workbook
from tests.fuzz.questionnaire import SCHEMA
from tools.node_tools import ROOT
from vdp_chain.protocol.survey.read_back import read_questions
from vdp_chain.surveyor.xlsform.remarks import remark_lines

FORM, OLD_FORM = ROOT / "docs/commuting.xlsx", ROOT / "tests/data/commuting.xls"
SHEETS = {
    sheet.title: [["" if cell is None else cell for cell in row] for row in sheet.values]
    for sheet in openpyxl.load_workbook(FORM)
}
#: By column, what means something there. `@` stands for any text.
MEANINGFUL = {
    "type": (
        *("begin_repeat", "end_repeat", "begin_group", "end_group", "decimal", "range", "integer"),
        *("acknowledge", "calculate", "note", "select_one modes or_other", "select_one @"),
        *("select_multiple agreement", "select_one ${days}", "rank modes"),
    ),
    "relevant": (
        *("${days} = @", "@ <= ${days}", "not(selected(${modes}, '@'))", "${content} != ''"),
        *("${parking} = 'yes' or ${days} < @", "count-selected(${modes}) > @", "${@}", "((@"),
    ),
    "constraint": (". > @ and . < 100", ". >= 0 and . <= @", ". = @", "-@ <= . and . <= @"),
    "parameters": ("start=@ end=9", "start=0 end=@ step=2", "step=@", "randomize=@"),
    "required": ("${days} > @", "true()", "@"),
    "appearance": ("likert", "table-list", "label", "list-nolabel", "field-list"),
}


def changed_cells(rng):
    sheets = {name: [list(row) for row in rows] for name, rows in SHEETS.items()}
    if rng.random() < 0.5:
        name = rng.choice(("survey", "survey", "choices", "choices", "settings"))
        sheets[name] = changed_rows(rng, sheets[name])
    else:
        header, *rows = sheets["survey"]
        for column in rng.choices(list(MEANINGFUL), k=rng.choice((1, 3, 8))):
            text = rng.choice(MEANINGFUL[column]).replace("@", any_text(rng))
            rng.choice(rows)[header.index(column)] = text
    return sheets


def as_workbook(sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            # Without what XML can't hold.
            texts = (str(cell).encode(errors="replace").decode() for cell in row)
            sheet.append([ILLEGAL_CHARACTERS_RE.sub("", text) or None for text in texts])
    book.save(content := io.BytesIO())
    return content.getvalue()


def use_form(path):
    found = vdp.import_form(path)
    json.dumps(found.to_json(), allow_nan=False)
    assert len("".join(remark_lines(found.left_out + found.changed)).encode()) < 100_000
    found.save(written := path.with_suffix(".toml"))
    with no_refusal():
        survey = vdp.SurveyFile.from_toml(written)
        asked, _ = read_questions(survey.wording(date(2030, 6, 1)), SCHEMA)
    assert (survey, len(asked.reported)) == (found.survey, found.answers)


def test_cells(fuzz, saved):
    fuzz("XLSForm, cells", 40, changed_cells, lambda given: use_form(saved(as_workbook(given))))


def test_damaged_workbooks(fuzz, saved):
    new, old = FORM.read_bytes(), OLD_FORM.read_bytes()

    def make(rng):
        if rng.random() < 0.5:
            return changed_workbook(rng, new)
        # An xls file that has changed its length is seldom read at all.
        at = rng.randrange(len(old))
        return rng.choice((changed_bytes(rng, old), old[:at] + rng.randbytes(1) + old[at + 1 :]))

    fuzz("XLSForm, xlsx and xls", 20, make, lambda given: use_form(saved(given)))
