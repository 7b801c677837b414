"""What the audit has to check only on protocol 2: own answers, further ranges and extensions."""

import json

import pytest

import vdp_chain as vdp
from tests.support.health import OWN_ANSWERS, OWN_QUESTIONS
from tests.support.tampering import (
    amounts_slot,
    break_verifier,
    change_storage,
    failures,
    submit_unproved,
)
from tests.support.world import FEE, REWARD, survey_file

pytestmark = pytest.mark.slow

SURVEY = 1
RANGES = [{"attribute": "age", "at_least": 18}, {"attribute": "tv_news_days", "at_most": 7}]
ASKED = OWN_QUESTIONS | {"eligibility": RANGES}
# Where `maxResponses` starts, in the word after a survey's amounts.
CAPACITY_BIT = 200


@pytest.fixture(scope="module")
def responses(shared_world):
    """Of three holders, to the health example's own questions. The first two are counted."""
    wallets = shared_world.enrol(3)
    shared_world.open_survey(**ASKED)
    made = [shared_world.answer(wallet, SURVEY, answers=OWN_ANSWERS) for wallet in wallets]
    shared_world.submit(*made[:2])
    return made


@pytest.fixture
def chain(responses, rewound):
    return rewound.chain


@pytest.mark.parametrize("flags", [(), ("--on-chain",), ("--by", "insured")])
def test_published_results_pass_and_a_changed_share_fails(chain, rewound, command, tmp_path, flags):
    document, path = command.ok("results", SURVEY, *flags), tmp_path / "results.json"
    path.write_text(json.dumps(document))
    found = command.ok("audit", SURVEY, "--against", path)
    assert "That any self-reported answer came from the truth" in found["not_established"][-1]

    (ticks,) = (each for each in document["questions"] if each["id"] == "conditions")
    ticks["source"] = "signed"
    ticks["shares"]["Asthma"]["high"] = 7
    path.write_text(json.dumps(document))
    finding = failures(rewound, against=path)["results"]
    assert 'source is "signed" in the file' in finding
    assert "shares.Asthma.high is 7" in finding


def test_an_own_answer_that_a_broken_verifier_let_in(chain, rewound, responses):
    proof, nullifier, answers, (earlier, later), *payees = chain.surveys.response_argument(
        responses[2]
    )
    mend = break_verifier(rewound)
    submit_unproved(rewound, SURVEY, (proof, nullifier, answers, (earlier | 15, later), *payees))
    mend()
    found = failures(rewound)
    assert found["proofs"] == "The proof of response 2 is invalid."
    assert found["histograms"].startswith("Slot 4 has answers that its mechanism can't give.")


def test_an_extension_is_followed_and_places_without_one_are_caught(chain, rewound):
    rewound.surveyor.extend(SURVEY, closes="30d", max_responses=1200)
    (terms,) = (each for each in vdp.audit_survey(chain, SURVEY).checks if each.name == "terms")
    assert (terms.ok, terms.detail.endswith("and 1 extension.")) == (True, True)
    assert rewound.node.balance(chain.surveys.address) == 1198 * (REWARD + FEE)

    packed = amounts_slot(SURVEY) + 1
    change_storage(rewound, packed, lambda word: word - (1 << CAPACITY_BIT) + (1 << 160))
    assert failures(rewound) == {
        "terms": "The capacity was 1200 at the last extension, but the contract holds 1199. "
        "The deadline is later than it was at the last extension."
    }


@pytest.mark.parametrize(
    ("reword", "finding"),
    [
        (lambda w: w["questions"][0]["options"].pop(), "doesn't fit its slots"),
        (lambda w: w["questions"].pop(), "no readable wording describes"),
        (lambda w: w["eligibility"].pop(), "eligibility isn't as worded"),
    ],
)
def test_wording_that_isnt_the_slots_or_the_ranges(chain, rewound, reword, finding):
    draft = rewound.surveyor.draft(survey_file(**ASKED), rewound.issuer.id)
    wording = json.loads(draft.wording.published())
    reword(wording)
    rewound.send(chain.surveys.open(draft.terms, json.dumps(wording).encode()))
    found = failures(rewound, chain.surveys.count())
    assert list(found) == ["wording"]
    assert finding in found["wording"]
