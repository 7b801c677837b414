import json

import pytest

from tests.support.health import FORTY_EIGHT, OWN_QUESTIONS, own
from tests.support.world import SCHEMA, survey_file
from tools.node_tools import ROOT
from tools.statements import EXAMPLE_SURVEY, EXAMPLE_WORDING, FULL_SURVEY
from vdp_chain.protocol.relaying.batch_gas import gas_to_open
from vdp_chain.protocol.relaying.prices import OSAKA
from vdp_chain.surveyor.planning.plan import plan_survey

SNAPSHOT = json.loads((ROOT / "snapshots/gas.json").read_text())


@pytest.mark.parametrize(
    ("asked", "size"), [(EXAMPLE_SURVEY, "question"), (FULL_SURVEY, "52 answers")]
)
def test_the_gas_to_open_bounds_the_measured_gas(asked, size):
    most = gas_to_open(asked, len(EXAMPLE_WORDING.published()), OSAKA)
    measured = [gas for name, gas in SNAPSHOT.items() if name.startswith("open,") and size in name]
    assert most * 0.9 < max(measured) <= most


def test_a_questionnaire_opens_for_what_its_plan_says(world):
    world.enrol(1)
    wordy = [each | {"hint": "long " * 40 + "hint"} for each in FORTY_EIGHT]
    for changes in (OWN_QUESTIONS, {"questions": [own("a", epsilon=1)]}, {"questions": wordy}):
        file = survey_file(**changes)
        most = plan_survey(file, SCHEMA).cost.opening_gas
        opened = world.surveyor.open(world.surveyor.draft(file, world.issuer.id))
        assert 0.8 * most < opened.gas_used <= most
