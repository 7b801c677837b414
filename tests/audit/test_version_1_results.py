"""Results that the second release saved are checked by the rules that it had.

`tests/data/results_version_1.json` is that release's own output for 150 simulated responses, plain,
for a population and weighted. Never make it again.
"""

import copy
import json
from pathlib import Path

import pytest

from tests.support.offline import offline_survey
from vdp_chain.audit.published import Comparison
from vdp_chain.audit.recompute import recomputed
from vdp_chain.audit.responses import Recount
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.results.model.tally import Tally

SAVED = json.loads((Path(__file__).parents[1] / "data" / "results_version_1.json").read_bytes())
SURVEY = offline_survey(**SAVED["survey"])
RECOUNT = Recount([1] * 150, bytes.fromhex(SAVED["answers"]), max(SURVEY.slots) + 1)


def differences(published):
    counts = (RECOUNT.histograms(SURVEY), RECOUNT.rows(SURVEY))
    tally = Tally(1, ZERO_ADDRESS, 1, False, SURVEY, 150, *counts)
    comparison = Comparison()
    return list(comparison.differences(published, recomputed(published, tally)))


@pytest.mark.parametrize("published", SAVED["files"], ids=("plain", "population", "weighted"))
def test_it_passes_as_it_was_saved_and_in_no_other_way(published):
    assert differences(published) == []

    narrowed = copy.deepcopy(published)
    narrowed["by"]["questions"][0]["groups"]["Car"]["shares"]["yes"]["high"] -= 0.001
    (found,) = differences(narrowed)
    assert found.startswith("by.questions[0].groups.Car.shares.yes.high is")
    assert any(".high is" in each for each in differences(published | {"version": 2}))
