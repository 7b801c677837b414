import json

import pytest

from tests.support.health import FORTY_EIGHT, OWN_QUESTIONS, own
from tests.support.world import SCHEMA, survey_file
from tools.node_tools import ROOT
from tools.questionnaires import FULL_SURVEY
from tools.statements import EXAMPLE_SURVEY, EXAMPLE_WORDING
from vdp_chain.surveyor.planning.costs import likely_gas
from vdp_chain.surveyor.planning.plan import plan_survey

SNAPSHOT = json.loads((ROOT / "snapshots/gas.json").read_text())


def by_the_cheaper_route(name):
    return min(SNAPSHOT[name], SNAPSHOT.get(name.replace("submit,", "batch of 1,"), SNAPSHOT[name]))


@pytest.mark.parametrize(
    ("asked", "size"), [(EXAMPLE_SURVEY, "question"), (FULL_SURVEY, "52 answers")]
)
@pytest.mark.parametrize(
    ("cost", "names"),
    [("opening", "open,"), ("singly", "submit,"), ("in_batches", ("batch of 32,", "batch of 64,"))],
)
def test_the_likely_gas_spans_the_measured_gas(asked, size, cost, names):
    likely = getattr(likely_gas(asked, len(EXAMPLE_WORDING.published())), cost)
    measured = [by_the_cheaper_route(x) for x in SNAPSHOT if x.startswith(names) and size in x]
    assert likely.low <= min(measured) < likely.low * 1.1
    assert likely.high * 0.9 < max(measured) <= likely.high


def test_a_questionnaire_opens_for_what_its_plan_says(world):
    world.enrol(1)
    wordy = [each | {"hint": "long " * 40 + "hint"} for each in FORTY_EIGHT]
    for changes in (OWN_QUESTIONS, {"questions": [own("a", epsilon=1)]}, {"questions": wordy}):
        file = survey_file(**changes)
        likely = plan_survey(file, SCHEMA).gas.opening
        opened = world.surveyor.open(world.surveyor.draft(file, world.issuer.id))
        assert likely.low <= opened.gas_used <= likely.high < 1.25 * likely.low
