import json

import pytest

from tools.node_tools import ROOT
from vdp_chain.surveyor.costs import likely_gas

SNAPSHOT = json.loads((ROOT / "snapshots/gas.json").read_text())


def by_the_cheaper_route(name):
    return min(SNAPSHOT[name], SNAPSHOT.get(name.replace("submit,", "batch of 1,"), SNAPSHOT[name]))


@pytest.mark.parametrize(("answers", "size"), [(4, "question"), (52, "52 answers")])
@pytest.mark.parametrize(
    ("cost", "names"),
    [("opening", "open,"), ("singly", "submit,"), ("in_batches", ("batch of 32,", "batch of 64,"))],
)
def test_the_likely_gas_spans_the_measured_gas(answers, size, cost, names):
    likely = getattr(likely_gas(answers), cost)
    measured = [by_the_cheaper_route(x) for x in SNAPSHOT if x.startswith(names) and size in x]
    assert likely.low <= min(measured) < likely.low * 1.1
    assert likely.high * 0.9 < max(measured) <= likely.high
