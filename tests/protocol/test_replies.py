"""One holder's answers, from a file to the values that are proved."""

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.health import own
from tests.support.offline import asking, offline_survey
from vdp_chain.protocol.questions.replies import slot_values
from vdp_chain.protocol.questions.slot import check_values

SURVEY = offline_survey(
    epsilon=2,
    questions=[
        asking("party"),
        own("smoked"),
        own("brand", "choice", options=["Café", "Two"], show_if={"question": "smoked", "is": True}),
        own("ills", "multiple", options=["Asthma", "Gout"], optional=True),
        own("hours", "number", min=2, max=14, step=0.5, show_if={"question": "ills", "is": "Gout"}),
    ],
)
ALL = {"smoked": True, "brand": "Café", "ills": ["Gout"], "hours": 7.5}


@pytest.mark.parametrize(
    ("answers", "values"),
    [
        (ALL, (1, 0, 1, 0, 1, 1, 11)),
        ({"smoked": "No"}, (0, 2, 0, 0, 0, 0, 12)),
        ({"smoked": False, "ills": [], "hours": None}, (0, 2, 1, 0, 0, 0, 12)),
        (ALL | {"brand": " two", "ills": "gout", "hours": "2"}, (1, 1, 1, 0, 1, 1, 0)),
        (ALL | {"ills": ["Gout", "Asthma"], "hours": 13.75}, (1, 0, 1, 1, 1, 1, 24)),
        (ALL | {"hours": 2.24}, (1, 0, 1, 0, 1, 1, 0)),
    ],
)
def test_the_values(answers, values):
    assert slot_values(SURVEY.questions, answers) == values
    check_values(SURVEY.asked.reported, values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"smoked": None}, '"smoked" needs an answer'),
        ({"smoked": "secret"}, "takes yes or no"),
        ({"smoked": False}, '"brand" needs an answer if smoked is yes, and otherwise takes none'),
        ({"brand": None}, '"brand" needs an answer if smoked is yes, and otherwise takes none'),
        ({"brand": "secret"}, 'takes one of "Café", "Two"'),
        ({"brand": ["secret"]}, "takes one of"),
        ({"ills": ["Gout", {"secret": 1}]}, 'takes any of "Asthma"'),
        ({"hours": 14.1}, "a number from 2 to 14"),
        ({"hours": True}, "a number from 2 to 14"),
        ({"hours": float("nan")}, "a number from 2 to 14"),
        ({"party": "secret"}, "answered by your credential"),
        ({"smokd": "secret"}, 'Did you mean "smoked"'),
    ],
)
def test_a_refusal_names_the_question_and_never_the_answer(change, message):
    with refused("invalid-answers", f"^(?!.*(secret|14.1)).*{message}"):
        slot_values(SURVEY.questions, ALL | change)


TOML = 'smoked = true\nbrand = "Café"\nills = ["Gout"]\nhours = 7.5\n'
JSON = ' {"smoked": true,\n"brand": "Café", "ills": ["Gout"], "hours": 7.5}'


@pytest.mark.parametrize("text", [TOML, JSON], ids=["toml", "json"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file(tmp_path, text, encoding):
    path = tmp_path / "answers.txt"
    path.write_text(text, encoding, newline="\r\n")
    assert vdp.read_answers(path) == ALL


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("smoked = true\nbrand = secret\n", "isn't valid TOML.*line 2"),
        ("hours = 14.1e999\n", "isn't valid TOML"),
        ('{"smoked": true,\n"brand": secret}', "isn't valid JSON, at line 2"),
        ('{"brand": "secret", "brand": "secret"}', 'answers "brand" twice'),
    ],
)
def test_a_faulty_file_isnt_quoted(tmp_path, text, message):
    (path := tmp_path / "answers").write_text(text)
    with refused("invalid-answers", f"^(?!.*(secret|14.1e)).*{message}"):
        vdp.read_answers(path)
