"""Keeps each survey's estimates until its counts change, since open pages ask again and again."""

import threading
from collections import OrderedDict

from vdp_chain.indexer.counts import Histograms
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.results.estimation.by_question import QuestionResult
from vdp_chain.results.model.results import estimate_questions

_SURVEYS_KEPT = 256


class EstimateCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._estimating = [threading.Lock() for _ in range(_SURVEYS_KEPT)]
        # By scope, because after a reorg the same id can be another survey.
        self._latest: OrderedDict[int, tuple[Histograms, tuple[QuestionResult, ...]]] = (
            OrderedDict()
        )

    def of(self, survey: Survey, histograms: Histograms) -> tuple[QuestionResult, ...]:
        scope = survey.opening.scope
        # Requests for one survey wait for a single estimation, which can take a second.
        with self._estimating[hash(scope) % len(self._estimating)]:
            with self._lock:
                estimated_from, found = self._latest.get(scope, ({}, ()))
            if estimated_from != histograms:
                found = estimate_questions(survey, histograms)
            with self._lock:
                self._latest[scope] = histograms, found
                self._latest.move_to_end(scope)
                if len(self._latest) > _SURVEYS_KEPT:
                    self._latest.popitem(last=False)
        return found
