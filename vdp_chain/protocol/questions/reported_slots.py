"""The slots that a self-reported question takes."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from vdp_chain.privacy.calibration import window_for
from vdp_chain.privacy.mechanisms import TWO_COINS, Window
from vdp_chain.protocol.questions.answer_limits import PUBLIC_LIMITS, AnswerLimits
from vdp_chain.protocol.questions.slot import Slot
from vdp_chain.protocol.questions.specs import ReportedSpec

#: The part of a skippable number's epsilon that goes to saying whether it was stated.
_STATED_PART = 1 / Decimal(3)


class Shape(NamedTuple):
    """A slot's parameters, apart from how much noise it has."""

    buckets: int
    is_dependent: bool = False
    #: Only a number's window may be wider than 1.
    is_number: bool = False


def shapes_of(spec: ReportedSpec) -> list[Shape]:
    """Lay out a question's slots. A number or multiple that can be skipped starts with a yes/no."""
    count, stated = len(spec.choices), [Shape(2)] * spec.can_skip
    if spec.type == "multiple":
        return stated + [Shape(2, spec.can_skip)] * count
    if spec.type == "number":
        return [*stated, Shape(count, spec.can_skip, is_number=True)]
    return [Shape(count + spec.can_skip)]


def compile_slots(spec: ReportedSpec, limits: AnswerLimits = PUBLIC_LIMITS) -> list[Slot]:
    """Choose the mechanism of each of a question's slots, within its stated ε."""
    shapes = shapes_of(spec)
    if spec.type == "number" and spec.can_skip and spec.epsilon:
        stated = _window(shapes[0], spec.epsilon * _STATED_PART, limits)
        windows = [stated, _window(shapes[1], spec.epsilon - stated.epsilon, limits)]
    else:
        windows = [_window(shape, spec.epsilon, limits) for shape in shapes]
    return [Slot(window, shape.is_dependent) for window, shape in zip(windows, shapes, strict=True)]


def fits(spec: ReportedSpec, slots: Sequence[Slot]) -> bool:
    """Tell whether these slots mean what the question says. Their ε is checked apart."""
    shapes = shapes_of(spec)
    return len(slots) == len(shapes) and all(
        (slot.window.buckets, slot.is_dependent) == (shape.buckets, shape.is_dependent)
        and (shape.is_number or slot.window.width == 1)
        for slot, shape in zip(slots, shapes, strict=True)
    )


def _window(shape: Shape, epsilon: Decimal | None, limits: AnswerLimits) -> Window:
    if epsilon is None and shape.buckets == 2:
        return TWO_COINS
    width = None if shape.is_number else 1
    return window_for(shape.buckets, epsilon or TWO_COINS.epsilon, width, limits.most_answers)
