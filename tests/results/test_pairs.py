import itertools
from collections import Counter

import numpy as np
import pytest

from vdp_chain.privacy.mechanisms import Window
from vdp_chain.results.estimation.pairs import PairCounter

#: Eight yes/no slots fill a byte exactly, and 255 is the most answers that a slot can have.
SHAPES = [*[(2, 1)] * 9, (3, 1), (6, 1), (16, 1), (16, 1), (25, 4), (128, 1), (128, 128)]
SLOTS = {3 * place: Window(*shape, threshold=1) for place, shape in enumerate(SHAPES)}


@pytest.mark.parametrize("responses", [0, 1, 500])
def test_bundled_slots_give_each_pair_its_own_counts(responses):
    generator = np.random.default_rng(0)
    answers = {
        slot: generator.integers(window.answer_count, size=responses, dtype=np.uint8)
        for slot, window in SLOTS.items()
    }
    for slot, window in SLOTS.items():
        answers[slot][:1] = window.answer_count - 1
    counter = PairCounter(SLOTS, answers.__getitem__)
    for slot, other in itertools.permutations(SLOTS, 2):
        found = counter(slot, other)
        assert found.shape == (SLOTS[slot].answer_count, SLOTS[other].answer_count)
        expected = Counter(zip(answers[slot], answers[other], strict=True))
        assert {cell: found[cell] for cell in zip(*found.nonzero(), strict=True)} == expected
