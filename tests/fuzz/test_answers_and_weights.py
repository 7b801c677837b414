"""What people say of themselves, and what is known of a population."""

import io
import json

import pytest

import vdp_chain as vdp
from tests.fuzz.campaign import no_refusal
from tests.fuzz.mutation import changed_csv, changed_json, changed_toml, changed_workbook
from tests.fuzz.questionnaire import ASKED, QUESTIONS, SCHEMA
from tests.support.rosters import workbook
from vdp_chain.protocol.questions.replies import slot_values
from vdp_chain.results.weighting.population_counts import fit_margins
from vdp_chain.roster.answers import read_answers_table

ANSWERS = {
    "days": 4.5,
    "modes": ["On foot", "By car"],
    "parking": False,
    "minutes": 17,
    "content": "Neither",
    "wish": "Cycle lanes",
}
TABLE = [
    ["Staff no.", *ANSWERS],
    [7, 4.5, "On foot;By car", "no", 17, "Neither", "Cycle lanes"],
    [8, 0, "", "", "", "", "Days at home"],
    [9, 2, "none", "", 3, "Agree", "Lower fares"],
]
WEIGHTS = [
    ["question", "option", "count"],
    ["age", "Younger", 1060],
    ["age", "42+", 940.5],
    *(["site", site, "25%"] for site in ("Köln", "Lyon", "Porto", "not stated")),
    ["days", "under 2.5", 600],
    ["", "2.5-7", "1,400"],
    ["wish", "Transport", 0.6],
    ["wish", "Days at home", 0.4],
    ["wish", "Total", 1],
    ["hours", "10 to 20", 5],
]


def check_provable(answers):
    """As the circuit demands: each value is one of its slot's, and a skip holds the middle one."""
    is_stated = True
    for slot, value in zip(ASKED.reported, slot_values(QUESTIONS, answers), strict=True):
        assert value in range(slot.window.buckets)
        is_stated = is_stated if slot.is_dependent else value == 1
        assert is_stated or not slot.is_dependent or value == slot.middle


@pytest.mark.parametrize(("form", "changed"), [("TOML", changed_toml), ("JSON", changed_json)])
def test_an_answers_file(fuzz, saved, form, changed):
    def read(given):
        try:
            check_provable(vdp.read_answers(saved(given)))
        except vdp.VdpError as refusal:
            # The other answers are also options, which a message may list.
            assert (
                "4.5" not in refusal.message.replace(str(saved(given)), "") or b"4.5" not in given
            )
            raise

    fuzz(f"answers, {form}", 150, lambda rng: changed(rng, ANSWERS), read)


def changing_a_table(form, rows):
    if form == "CSV":
        return lambda rng: changed_csv(rng, rows)
    workbook(rows).save(content := io.BytesIO())
    return lambda rng: changed_workbook(rng, content.getvalue())


each_form = pytest.mark.parametrize(("form", "count"), [("CSV", 200), ("xlsx", 15)])


@each_form
def test_a_table_of_answers(fuzz, saved, form, count):
    def read(given):
        people = read_answers_table(saved(given), SCHEMA, QUESTIONS)
        with no_refusal():
            for answers in people.values():
                check_provable(answers)

    fuzz(f"table of answers, {form}", count, changing_a_table(form, TABLE), read)


@each_form
def test_a_weights_file(fuzz, saved, form, count):
    def read(given):
        known, notes = fit_margins(vdp.read_weights(saved(given)), QUESTIONS, SCHEMA, ASKED.ranges)
        "".join(notes).encode()
        for each in known:
            json.dumps([part.to_json() for part in each.shapes()], allow_nan=False)
            assert each.total > 0 and len(each.parts) > 1

    fuzz(f"weights, {form}", count, changing_a_table(form, WEIGHTS), read)
