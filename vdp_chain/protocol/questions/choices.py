"""Finds what someone wrote among a self-reported question's choices."""

from collections.abc import Sequence
from decimal import Decimal

from vdp_chain.protocol.identity.attributes import (
    ChoiceAttribute,
    Written,
    YesNoAttribute,
    as_value,
)
from vdp_chain.protocol.questions.specs import ReportedSpec


def place_of(spec: ReportedSpec, written: Written) -> int | None:
    """Find the place of a written answer among the choices, or give None if it is none of them.

    A number within the bounds counts as the nearest that is offered.
    """
    try:
        if spec.type == "yes-no":
            return YesNoAttribute(type="yes-no").encode(written)
        if spec.type != "number":
            return ChoiceAttribute(type="choice", options=spec.options).encode(written)
        number, offered = as_value(written), spec.numbers
    except ValueError:
        return None
    if not offered[0] <= number <= offered[-1]:
        return None
    return nearest_place(offered, number)


def nearest_place(offered: Sequence[Decimal], number: Decimal) -> int:
    """Give the place of the offered number that is nearest to this one."""
    # From the top, so that a tie rounds up.
    return min(reversed(range(len(offered))), key=lambda place: abs(offered[place] - number))
