"""A weights file that counts some people twice, or leaves some out, is refused."""

import openpyxl
import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.health import HEALTH_SCHEMA, own
from tests.support.offline import asking, offline_survey
from vdp_chain.results.weighting.weighted import fitted_counts

AGE = own("q", "number", min=18, max=90, groups={"Young": [18, 34], "Older": [35, 90]})
FIELD = own("q", "choice", options=["Law", "Art", "Physics"], groups={"Arts": ["Law", "Art"]})
SIGNED = asking("age", id="q", at_least=50)


def fitted(question, path):
    survey = offline_survey(HEALTH_SCHEMA, questions=[question], epsilon=2, eligibility=None)
    return fitted_counts(survey, vdp.read_weights(path))[0][0]


def written(tmp_path, rows):
    lines = ["question,option,count", *(f"q,{row.strip()}" for row in rows.split(";"))]
    (path := tmp_path / "weights.csv").write_text("\n".join(lines))
    return path


@pytest.mark.parametrize(
    ("question", "rows", "cause"),
    [
        (AGE, "18-34,3000; 35-64,5000; 65+,2000; 35+,7000", '"35-64" and "35\\+" overlap'),
        (AGE, "18-35,3; 35-64,5; 65+,2", '"18-35" and "35-64" overlap'),
        (AGE, "Young,3; 18-24,1; Older,7", '"Young" and "18-24" overlap'),
        (SIGNED, "20-34,3; 35-49,2; 35-44,1; 50+,4", '"35-44" and "35-49" overlap'),
        (SIGNED, "no,5; yes,4; 65+,2", '"yes" and "65\\+" overlap'),
        (FIELD, "Arts,5; Physics,2; Law,3", '"Law" and "Arts" overlap'),
        (FIELD, "Law | Physics,5; Art,2; Physics,3", '"Physics" and "Law \\| Physics" overlap'),
        (asking("gender", id="q"), "Female | Male,9; Male,4", '"Male" and "Female \\| Male" overlap'),
        (own("q"), "yes,5; no,2; true,3", '"true" and "yes" overlap'),
        (AGE, "18-34,30%; 35+,50%", r'"18-34" \(30%\), "35\+" \(50%\) add up to 80%, not 100%'),
        (AGE, "18-34,60%; 35+,50%", "add up to 110%"),
        (AGE, "18-34,30%; 35+,50%; Total,80%", "add up to 80%"),
        (AGE, "18-34,0.3; 35+,0.6", "add up to 0.9, not 1"),
        (AGE, "18-34,0.25; 35+,75%", "add up to 75.25%"),
    ],
)  # fmt: skip
def test_the_refusal_names_the_rows(question, rows, cause, tmp_path):
    with refused("invalid-weights", cause):
        fitted(question, written(tmp_path, rows))


@pytest.mark.parametrize(
    ("question", "rows", "total"),
    [
        (FIELD, "Law,33%; Art,33%; Physics,33%", 99),
        (FIELD, "Law,0.333; Art,0.333; Physics,0.333", 0.999),
        (FIELD, "Law,1; Art,1; Physics,0", 2),
        (AGE, "under 18,5; 18-34,30; 35+,50", 85),
        (SIGNED, "0-9,1; 10-19,1; 20-49,3; 50+,4", 9),
    ],
)
def test_rounding_and_bands_within_one_answer_are_no_fault(question, rows, total, tmp_path):
    assert fitted(question, written(tmp_path, rows)).total == pytest.approx(total)


def test_a_workbooks_percentages_must_add_up_too(tmp_path):
    book = openpyxl.Workbook()
    for row in (["question", "option", "count"], ["q", "Young", 0.3], ["q", "Older", 0.5]):
        book.active.append(row)
    book.active["C2"].number_format = book.active["C3"].number_format = "0%"
    book.save(tmp_path / "weights.xlsx")
    with refused("invalid-weights", "add up to 80%"):
        fitted(AGE, tmp_path / "weights.xlsx")
