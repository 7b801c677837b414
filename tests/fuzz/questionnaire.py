"""A survey with self-reported questions of every kind, as each reader meets it."""

from datetime import date
from pathlib import Path

import vdp_chain as vdp
from tests.formats.samples import SAMPLES
from vdp_chain.protocol.survey.read_back import read_questions

SURVEY_PATH = Path(__file__).with_suffix(".toml")
SCHEMA = vdp.Schema.from_toml(SAMPLES / "schema.toml")
WORDING = vdp.SurveyFile.from_toml(SURVEY_PATH).wording(date(2030, 6, 1))
ASKED, QUESTIONS = read_questions(WORDING, SCHEMA)
