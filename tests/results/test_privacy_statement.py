"""A results page says who could tell whose a response is."""

import pytest

from tests.support.health import own
from tests.support.offline import Poll, offline_survey
from tests.support.reports import report_of, text_of


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({}, "may tell from these answers and their timing who took part"),
        ({"questions": [own("q")], "hide_among": 1}, "could tell whose each is from when it came"),
        ({"questions": [own("q")]}, "in mixes of at least 20. A response that came alone"),
    ],
)
def test_the_page_says_what_the_issuer_could_tell(keys, said):
    answers = [{"q": True}] * 20 if keys else ()
    poll = Poll(offline_survey(**keys, eligibility=None), own_answers=answers)
    assert said in text_of(report_of(poll))
