"""What people write: rosters, schemas and surveys. What is accepted is then put to use."""

import csv
import io
import json
import tomllib
from datetime import date

import pytest

import vdp_chain as vdp
from tests.formats.samples import SAMPLES
from tests.fuzz.campaign import no_refusal
from tests.fuzz.mutation import changed_csv, changed_toml, changed_workbook
from tests.fuzz.questionnaire import SURVEY_PATH
from tests.support.rosters import EXAMPLE_ROWS, workbook
from vdp_chain.cli.render.survey_lines import question_lines
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.protocol.amounts import ETHER
from vdp_chain.protocol.survey.read_back import read_questions
from vdp_chain.protocol.survey.wording import Wording

SCHEMAS = {folder: vdp.Schema.from_toml(folder / "schema.toml") for folder in (SAMPLES, EXAMPLE)}
ROWS = list(csv.reader((SAMPLES / "roster.csv").read_text().splitlines(), delimiter=";"))
#: With no format or decimal mark, so that each column's own cells must show which is meant.
UNGUIDED = vdp.Schema(
    name="Unguided",
    id_column="Staff no.",
    attributes={
        "Date of birth": {"type": "date", "optional": True},
        "hours": {"type": "number", "min": -(10**6), "max": 10**6, "decimals": 3},
    },
)


def toml_of(folder, name):
    return tomllib.loads((folder / name).read_text(encoding="utf-8"))


def use_roster(path, schema):
    roster = vdp.inspect_roster(path, schema)
    "".join(roster.notes).encode()
    assert len({person.id.encode() for person in roster.people}) == len(roster.people)
    for person in roster.people:
        schema.decode(person.codes)


def test_rosters_as_text(fuzz, saved):
    samples = [(SCHEMAS[SAMPLES], ROWS), (UNGUIDED, ROWS), (SCHEMAS[EXAMPLE], EXAMPLE_ROWS[:5])]

    def make(rng):
        sample = rng.randrange(len(samples))
        return sample, changed_csv(rng, samples[sample][1])

    fuzz("roster, CSV", 300, make, lambda given: use_roster(saved(given[1]), samples[given[0]][0]))


def test_rosters_as_workbooks(fuzz, saved):
    book, content = workbook(ROWS), io.BytesIO()
    book.active.append([11, date(1970, 5, 17), 12.5, "Lyon", True, "=1+1"])
    book.active["A6"].number_format = "000"
    book.save(content)
    fuzz(
        "roster, xlsx",
        20,
        lambda rng: changed_workbook(rng, content.getvalue()),
        lambda given: use_roster(saved(given), SCHEMAS[SAMPLES]),
    )


def test_schemas(fuzz, saved):
    sample = toml_of(SAMPLES, "schema.toml")

    def read(given):
        schema = vdp.Schema.from_toml(saved(given))
        published = schema.published()
        with no_refusal():
            # As the issuer stores it, and as everyone else reads it from the registry.
            assert vdp.Schema.from_bytes(schema.to_bytes()).published() == published
            vdp.Schema.from_bytes(published)
        use_roster(SAMPLES / "roster.csv", schema)

    fuzz("schema", 300, lambda rng: changed_toml(rng, sample), read)


@pytest.mark.parametrize("kind", ["signed", "self-reported"])
def test_surveys(fuzz, saved, kind):
    samples = {
        "signed": [(schema, toml_of(folder, "survey.toml")) for folder, schema in SCHEMAS.items()],
        "self-reported": [(SCHEMAS[SAMPLES], toml_of(SURVEY_PATH.parent, SURVEY_PATH.name))],
    }[kind]

    def make(rng):
        sample = rng.randrange(len(samples))
        return sample, changed_toml(rng, samples[sample][1])

    def read(given):
        file = vdp.SurveyFile.from_toml(saved(given[1]))
        file.amounts(ETHER)
        assert file.closes_at(2**31) < 2**40
        wording, schema = file.wording(date(2030, 6, 1)), samples[given[0]][0]
        asked, questions = read_questions(wording, schema)
        assert len("".join(question_lines(questions))) < 100_000
        json.dumps([question.to_json() for question in questions], allow_nan=False)
        # Wallets must find in the published wording the very questions that were meant.
        with no_refusal():
            again, _ = read_questions(Wording.from_bytes(wording.published()), schema)
        assert again == asked

    fuzz(f"survey, {kind}", 200, make, read)
