"""Records OpenDP's epsilon for our yes/no and choice mechanisms in tests/data/opendp.json.

OpenDP takes over 250 MB, so the set-up leaves it out. Run `pip install opendp` before this.
"""

import importlib
import importlib.metadata
import itertools
import json
from decimal import Decimal

from tools.node_tools import ROOT
from vdp_chain.privacy.calibration import window_for
from vdp_chain.privacy.mechanisms import COIN_SCALE, TWO_COINS, Window

CASES = ROOT / "tests/data/opendp.json"


def opendp_epsilon(window: Window) -> float:
    """Ask OpenDP for the ε of the randomized response that this window of width 1 is."""
    dp = importlib.import_module("opendp.prelude")
    dp.enable_features("contrib")
    near = window.threshold / COIN_SCALE
    truthful = near + (1 - near) / window.buckets
    measurement = (
        dp.m.make_randomized_response_bool(truthful)
        if window.buckets == 2
        else dp.m.make_randomized_response(list(range(window.buckets)), truthful)
    )
    return float(measurement.map(1))


def main() -> None:
    """Rewrite the file of cases, which tests/privacy/test_epsilon.py reads."""
    grid = itertools.product((2, 3, 7, 128), ("0.05", "0.25", "1", "3", "8"))
    windows = [TWO_COINS, *(window_for(size, Decimal(stated), 1) for size, stated in grid)]
    cases = [
        {"buckets": each.buckets, "threshold": each.threshold, "epsilon": opendp_epsilon(each)}
        for each in windows
    ]
    recorded = {"version": 1, "opendp": importlib.metadata.version("opendp"), "cases": cases}
    CASES.write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    main()
