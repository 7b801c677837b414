"""Surveys and their noisy answers, with no chain and no proofs."""

from dataclasses import replace
from datetime import date

import numpy as np

from tests.support.world import ROSTER, SCHEMA, survey_file
from vdp_chain.privacy.simulation import noisy_answers
from vdp_chain.protocol.encoding.scope import Scope, pack_scope
from vdp_chain.protocol.encoding.v2.encoding import ENCODING_2
from vdp_chain.protocol.questions.replies import replies_to
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.protocol.survey.survey import Opening, Survey, Terms
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.results.figures import panels_of
from vdp_chain.results.model.analysis import analyse
from vdp_chain.results.model.tally import Tally

TODAY = date(2030, 6, 1)


def asking(attribute, **keys):
    """One entry for a survey's `questions`."""
    return {"text": f"About {attribute}?", "attribute": attribute, **keys}


def offline_survey(schema=SCHEMA, **changes):
    """The example survey with these keys changed, as it would read once opened."""
    wording = survey_file(**changes).wording(TODAY)
    words = ENCODING_2.pack(asked := compile_survey(wording, schema))
    terms = Terms(1, ZERO_ADDRESS, 0, 0, 1, 0, *words)
    scope = pack_scope(Scope(0, 0, asked.eligibility))
    opening = Opening(1, ZERO_ADDRESS, terms, 0, 0, 1, b"", scope, wording.published())
    return Survey.read(opening, schema, ENCODING_2)


def tally_from(survey, *histograms):
    by_slot = dict(zip(survey.slots, histograms, strict=True))
    return Tally(1, ZERO_ADDRESS, 1, False, survey, sum(histograms[0]), by_slot)


def results_from(survey, *histograms, **options):
    return analyse(tally_from(survey, *histograms), **options).results


class Poll:
    """Each person's answers to a survey, `times` over with fresh noise. All is kept by slot."""

    def __init__(self, survey, people=ROSTER, times=1, seed=0, own_answers=()):
        generator, self.survey = np.random.default_rng(seed), survey
        self.replies = [replies_to(survey.questions, each) for each in own_answers]
        self.buckets = {}
        for question in survey.signed:
            each = question.word.bucketing
            found = [each.bucket_of(one.codes[each.attribute]) for one in people]
            self.buckets[question.slot] = np.array(found * times, int)
        for question in survey.reported:
            rows = [question.slot_values(one[question.id]) for one in self.replies]
            for place, slot in enumerate(question.slots):
                self.buckets[slot] = np.array([row[place] for row in rows] * times, int)
        self.answers = {
            slot: noisy_answers(mechanism, self.buckets[slot], generator)
            for slot, mechanism in survey.slots.items()
        }

    def pair_counts(self, slot, other):
        rows, columns = (self.survey.slots[each].answer_count for each in (slot, other))
        cells = self.answers[slot] * columns + self.answers[other]
        return np.bincount(cells, minlength=rows * columns).reshape(rows, columns)

    def tally(self):
        histograms = (
            np.bincount(self.answers[slot], minlength=mechanism.answer_count).tolist()
            for slot, mechanism in self.survey.slots.items()
        )
        tally = tally_from(self.survey, *histograms)
        return replace(tally, rows=lambda slot: self.answers[slot].astype(np.uint8))

    def results(self):
        return analyse(self.tally()).results


def figures_of(result):
    return [figure for panel in panels_of(result) for figure in panel.figures]
