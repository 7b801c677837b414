"""A table of people's own answers."""

from statistics import mean

import pytest

from tests.support.checks import refused
from tests.support.health import HEALTH, HEALTH_SCHEMA, HEALTH_SURVEY, own
from tests.support.offline import offline_survey
from tests.support.rosters import workbook
from vdp_chain.protocol.questions.replies import replies_to
from vdp_chain.roster.answers import read_answers_table

QUESTIONS = offline_survey(
    epsilon=2,
    questions=[
        own("ill"),
        own("kinds", "multiple", options=["Flu", "Gout"], show_if={"question": "ill", "is": True}),
        own("sports", "multiple", options=["Run", "Swim"], optional=True),
        own("hours", "number", min=0, max=20, step=2, optional=True),
    ],
).questions
HEADER = "id,ill,kinds,sports,hours\n"
REPLIES = {
    "a": {"ill": 1, "kinds": {0, 1}, "sports": None, "hours": 0},
    "b": {"ill": 1, "kinds": set(), "sports": set(), "hours": 4},
    "c": {"ill": 0, "kinds": None, "sports": {1}, "hours": None},
}


def replies_in(path, questions=QUESTIONS):
    table = read_answers_table(path, HEALTH_SCHEMA, questions)
    return {person: replies_to(questions, answers) for person, answers in table.items()}


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a,yes,Flu;Gout,,0.6\nb,yes,,none,7.5\nc,no,,Swim,\n",
        'ID;Hours;Ill;Kinds;Sports;Notes\na;0,6;TRUE;"gout; flu;";NA;\nb;7,5;1;;None;\nc;n/a;N;;swim;x',
    ],
    ids=["plain", "from a spreadsheet"],
)
def test_a_table(tmp_path, text):
    (path := tmp_path / "answers.csv").write_text(text)
    assert replies_in(path) == REPLIES


def test_a_workbook(tmp_path):
    rows = [
        ["a", True, "Flu;Gout", None, 0.6],
        ["b", True, None, "none", 7.5],
        ["c", False, None, "Swim"],
    ]
    workbook([HEADER.strip().split(","), *rows]).save(path := tmp_path / "answers.xlsx")
    assert replies_in(path) == REPLIES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,ill,kind,sports,hours\n", 'the survey. It has no column "kinds". Did you mean "kind"'),
        (HEADER + "a,maybe,,,\n", 'row 2, column "ill": "maybe" is neither yes nor no.$'),
        (HEADER + "a,,,,\n", 'row 2, column "ill": the question needs an answer'),
        (
            HEADER + "a,no,Flu,,\n",
            'column "kinds": the question needs an answer if ill is yes, and',
        ),
        (HEADER + "a,no,,Ski,\n", 'column "sports": the question takes any of "Run", "Swim"'),
        (HEADER + "a,no,,,21\n", "outside 0 to 20"),
        (HEADER + "a,no,,,\na,no,,,\n", "also in row 2"),
        (HEADER + "a,no,,Run,Swim,1\n", "more cells than the header"),
    ],
)
def test_a_faulty_table(tmp_path, text, message):
    (path := tmp_path / "answers.csv").write_text(text)
    with refused("invalid-answers", message):
        replies_in(path)


def test_the_health_example_has_its_published_values():
    questions = offline_survey(HEALTH_SCHEMA, **dict(HEALTH_SURVEY)).questions
    everyone = replies_in(HEALTH / "answers.csv", questions).values()

    def stated(name):
        return [replies[name] for replies in everyone if replies[name] is not None]

    assert len(everyone) == 2000
    assert mean(stated("smoked")) == pytest.approx(0.368, abs=6e-4)
    assert mean(0 in ticks for ticks in stated("conditions")) == pytest.approx(0.160, abs=6e-4)
    assert 2 + mean(stated("sleep_hours")) / 2 == pytest.approx(7.47, abs=6e-3)
    assert 1 + mean(stated("anxious")) == pytest.approx(2.68, abs=6e-3)
    assert mean(stated("hard_drugs")) == pytest.approx(0.161, abs=6e-4)
