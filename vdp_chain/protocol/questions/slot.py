"""One self-reported answer of a response: its mechanism, and the values that it allows."""

from collections.abc import Sequence
from dataclasses import dataclass

from vdp_chain.privacy.mechanisms import Window

REPORTED_SLOTS = 48


@dataclass(frozen=True)
class Slot:
    """One self-reported byte of a response, with the mechanism that makes it."""

    window: Window
    #: It follows a yes/no slot for whether its question was stated. If not, it holds `middle`.
    is_dependent: bool = False

    @property
    def middle(self) -> int:
        """The middle bucket, which a dependent slot holds when its question was skipped."""
        return (self.window.buckets - 1) // 2


def check_order(slots: Sequence[Slot]) -> None:
    """Raise ValueError for a dependent slot that has no yes/no slot to depend on."""
    can_depend = False
    for place, slot in enumerate(slots):
        if not slot.is_dependent:
            can_depend = slot.window.buckets == 2
        elif not can_depend:
            raise ValueError(f"expected a yes/no slot before dependent slot {place}")


def check_values(slots: Sequence[Slot], values: Sequence[int]) -> None:
    """Raise ValueError unless these values can be proved.

    They are secret, so no message shows one.
    """
    if len(values) != len(slots):
        raise ValueError(f"expected {len(slots)} values, got {len(values)}")
    is_stated = True
    for place, (slot, value) in enumerate(zip(slots, values, strict=True)):
        if not 0 <= value < slot.window.buckets:
            last = slot.window.buckets - 1
            raise ValueError(f"expected a value from 0 to {last} in slot {place}")
        if not slot.is_dependent:
            is_stated = value == 1
        elif not is_stated and value != slot.middle:
            raise ValueError(f"expected the middle value in slot {place}, or a stated question")
