import json

import pytest

from tools.node_tools import ROOT
from vdp_chain.surveyor.costs import IN_BATCHES, OPENING, SINGLY


@pytest.mark.parametrize(
    ("likely", "names"),
    [(OPENING, "open,"), (SINGLY, "submit,"), (IN_BATCHES, ("batch of 32,", "batch of 64,"))],
)
def test_the_likely_gas_spans_the_measured_gas(likely, names):
    snapshot = json.loads((ROOT / "snapshots/gas.json").read_text())
    measured = [gas for name, gas in snapshot.items() if name.startswith(names)]
    assert likely.low <= min(measured) < likely.low * 1.1
    assert likely.high * 0.9 < max(measured) <= likely.high
