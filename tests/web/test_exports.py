"""`vdp results --csv` and `--html`, and the layout of charts."""

import csv
from datetime import UTC, datetime

import pytest
import requests

from tests.support import hostile
from tests.support.world import survey_file
from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.results.estimation.by_question import estimate_question
from vdp_chain.results.html.charts import distribution_plot, timeline_plot

EXAMPLE, HOSTILE = 1, 2


@pytest.fixture(scope="module", autouse=True)
def surveys(module_world):
    module_world.flood(module_world.open_survey(), 60)
    module_world.flood(hostile.open_hostile_survey(module_world), 40)


def rows_of(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **options))


def test_the_table_holds_the_numbers_of_the_json(world, command, tmp_path):
    found = command.ok("results", EXAMPLE, "--csv", tmp_path / "t.csv", "--by", "votes_dole")
    header, *rows = rows_of(tmp_path / "t.csv")
    table = {
        (row["question"], row["statistic"], row["option"] or row["from"], row["group"]): row
        for row in (dict(zip(header, row, strict=True)) for row in rows)
    }
    assert len(table) == len(rows)
    age, _, party, _ = found["questions"]
    for key, expected in (
        (("age", "mean", "", ""), age["mean"]),
        (("age", "upper quartile", "", ""), age["quartiles"]["upper"]),
        (("age", "histogram", "20", ""), age["histogram"][2]),
        (("party", "share", "Democrat", ""), party["shares"]["Democrat"]),
        (("age", "mean", "", "yes"), found["by"]["questions"][0]["groups"]["yes"]["mean"]),
    ):
        assert {name: float(table[key][name]) for name in expected} == expected
    sizes = {name: each["estimate"] for name, each in found["by"]["respondents"].items()}
    for row in table.values():
        assert int(row["responses"]) == round(sizes.get(row["group"], 60))
        assert (row["title"], row["final"]) == (found["title"], "false")
        assert abs(datetime.fromisoformat(row["date"]).year - datetime.now(UTC).year) <= 1
        assert not row["low"] or float(row["low"]) <= float(row["estimate"]) <= float(row["high"])
    assert table["age", "median", "", ""]["method"] == "likeliest distribution"


def test_hostile_text_stays_text_in_a_spreadsheet_and_a_terminal(world, command, serve, tmp_path):
    path = tmp_path / "t.csv"
    outcome = command("results", HOSTILE, "--csv", path, "--by", hostile.QUESTION_ID)
    rows = rows_of(path, quoting=csv.QUOTE_NONNUMERIC)
    texts = {cell for row in rows for cell in row if isinstance(cell, str)}
    assert not [text for text in texts if text.startswith(("=", "+", "-", "@"))]
    assert {f"'{hostile.FORMULA}", "<b>bold</b>", "Ελλάς 日本"} <= texts
    assert -50 in {cell for row in rows for cell in row}

    assert "<script>" in outcome.out
    api = requests.get(f"{serve()}/api/v1/surveys/{HOSTILE}", timeout=120)
    assert api.json()["title"] == hostile.TITLE
    for text in (outcome.out, path.read_text(), command("audit", HOSTILE).out, api.text):
        assert not set("\x1b\x07\x9b\u202e") & set(text)


def test_a_report_from_the_contracts_views_has_no_timeline(world, command, tmp_path):
    command.ok("results", EXAMPLE, "--on-chain", "--html", tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text()
    assert ("0.072 ether" in html, "Responses over time" in html) == (True, False)
    assert not (tmp_path / "home/index.db").exists()
    assert command("results", EXAMPLE, "--on-chain", "--by", "age").status == 2


def test_a_refusal_writes_no_file_and_keeps_the_old_one(world, command, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "t.csv").write_text("old")
    files = ("--csv", folder / "t.csv", "--html")
    assert command.refused("results", 9, *files, folder / "r.html")["code"] == "unknown-survey"
    assert command.refused("results", EXAMPLE, *files, folder)["code"] == "unwritable-file"
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("t.csv", "old")]


@pytest.mark.parametrize("attribute", ["years", "born"])
@pytest.mark.parametrize("mechanism", ["window", "laplace"])
def test_noisy_and_debiased_peaks_are_drawn_over_the_true_value(world, attribute, mechanism):
    schema = b"""{"version": 1, "name": "Ages", "attributes":
        {"years": {"type": "number", "min": 0, "max": 120}, "born": {"type": "date"}}}"""
    asked = {"text": "?", "attribute": attribute, "min": 18, "max": 81, "mechanism": mechanism}
    file = survey_file(
        eligibility=None, questions=[asked | {"epsilon": 4 if mechanism == "window" else 20}]
    )
    (question,) = world.surveyor.draft(file, hostile.register(world, schema)).questions
    everyone_is_40 = transition_matrix(question.mechanism)[question.values.index(40)]
    counts = [round(10**6 * share) for share in everyone_is_40]

    plot = distribution_plot(estimate_question(question, {0: counts}))
    (forty,) = (tick.at for tick in plot.x_ticks if tick.label == "40")
    assert max(plot.line, key=lambda point: point[1])[0] == pytest.approx(forty, abs=2)
    floor = max(bar.height for bar in plot.bars) / 2
    tall = [bar for bar in plot.bars if bar.height > floor]
    assert (tall[0].left + tall[-1].left + tall[-1].width) / 2 == pytest.approx(forty, abs=2.5)


def test_the_timeline_rises_in_steps():
    plot = timeline_plot([(0, 0), (25, 10), (100, 20)])
    assert plot.line == [(0, 0), (25, 0), (25, 45.45), (100, 45.45), (100, 90.91)]
    assert [tick.label for tick in plot.y_ticks] == ["0", "5", "10", "15", "20"]
    assert timeline_plot([(0, 0)]) is None
