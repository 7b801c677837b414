"""browser/test/schema.test.ts holds the browser to the same cases."""

import json

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.rosters import schema_of
from tools.node_tools import ROOT

CASES = json.loads((ROOT / "tests/data/schema_cases.json").read_bytes())


@pytest.mark.parametrize("case", CASES["schemas"], ids=lambda case: case["what"])
def test_a_schema_from_the_registry(case):
    content = json.dumps(case["schema"]).encode()
    if case["is_sound"]:
        assert list(vdp.Schema.from_published(content).attributes) == ["a"]
    else:
        with refused("damaged-file"):
            vdp.Schema.from_published(content)


@pytest.mark.parametrize("case", CASES["dates"], ids=lambda case: str(case["code"]))
def test_a_dates_code(case):
    schema = schema_of(born={"type": "date"})
    if case["date"]:
        assert schema.decode([case["code"]])["born"].isoformat() == case["date"]
    else:
        with pytest.raises(ValueError, match=r"range|must be in|outside"):
            schema.decode([case["code"]])
