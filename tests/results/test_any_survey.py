"""Anyone may open a survey with any valid words, and none of them may break a page or a review."""

import dataclasses
import json

import numpy as np
import pytest

from tests.support.offline import figures_of, offline_survey, results_from
from tests.support.reports import live
from tests.support.world import SCHEMA
from vdp_chain.cli.render.results_lines import breakdown_lines, results_lines
from vdp_chain.privacy.mechanisms import COIN_SCALE, TWO_COINS, Laplace, Window
from vdp_chain.protocol.encoding.encoding import ENCODING_1
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.results.estimation.cross_table import break_down
from vdp_chain.wallet.review.disclosure import disclosures

AGE, PARTY = 0, 2
EXTREMES = [
    *(Window(k, w, t) for k, w in ((2, 2), (9, 1), (128, 128)) for t in (1, COIN_SCALE - 1)),
    *(Laplace((t,) * bits) for bits in (1, 4) for t in (0, COIN_SCALE // 2)),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mechanism", EXTREMES)
@pytest.mark.parametrize(("attribute", "step"), [(AGE, 1), (AGE, 2**32 - 1), (PARTY, 1)])
def test_extreme_words_and_counts(mechanism, attribute, step):
    words = (
        QuestionWord(Bucketing(attribute, mechanism.buckets, 0, step), mechanism),
        QuestionWord(Bucketing(1, 2, 1, 1, is_range=True), TWO_COINS),
    )
    opening = offline_survey().opening
    terms = dataclasses.replace(opening.terms, questions=tuple(word.pack() for word in words))
    survey = Survey.read(dataclasses.replace(opening, terms=terms), SCHEMA, ENCODING_1)
    assert len(list(disclosures(live(survey), crowd=100))) == 6

    for total in (1, 2**24 - 1):
        counts = (total * np.eye(mechanism.answer_count, dtype=int)[0]).tolist()
        results = results_from(survey, counts, [total, 0])
        pairs = np.outer(counts, [1, 0])
        by_vote = break_down(survey, "votes_dole", lambda *_, pairs=pairs: pairs)
        json.dumps([results.to_json(), by_vote.shape().to_json()], allow_nan=False)
        assert "nan" not in " ".join([*results_lines(results), *breakdown_lines(by_vote)]).split()
        least, most = results.questions[0].possible_range
        for shown in (figure.shown for figure in figures_of(results.questions[0])):
            assert least <= shown.low <= shown.estimate <= shown.high <= most
