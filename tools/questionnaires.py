"""Protocol 2's longest survey, and statements for either protocol, for benchmarks and tests."""

import random
from collections.abc import Sequence
from dataclasses import replace

from tools.statements import EXAMPLE_SURVEY, KEY, Holder, example_statement
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.privacy.mechanisms import COIN_SCALE, Window
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.encoding import Encoding
from vdp_chain.protocol.encoding.scope import Eligibility
from vdp_chain.protocol.encoding.statement import Statement, SurveyInputs
from vdp_chain.protocol.encoding.v2.encoding import ENCODING_2
from vdp_chain.protocol.encoding.v2.statement import Statement as Statement2
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.slot import Slot

_YES_NO, _SCALE, _NUMBER = (
    Window(buckets, width, COIN_SCALE * 3 // 4) for buckets, width in ((2, 1), (5, 1), (25, 3))
)
#: Six scales, an optional tick-all of four, and a number: much as in the health example.
_SECTION = (*[Slot(_SCALE)] * 6, Slot(_YES_NO), *[Slot(_YES_NO, True)] * 4, Slot(_NUMBER))

#: The example's four signed questions, 48 self-reported slots and three ranges.
FULL_SURVEY = replace(
    EXAMPLE_SURVEY,
    ranges=(*EXAMPLE_SURVEY.ranges, Eligibility(0, 0, MISSING - 1), Eligibility(1, 0, 1)),
    reported=_SECTION * 4,
)


def seeded_values(slots: Sequence[Slot], seed: int) -> tuple[int, ...]:
    source = random.Random(seed)  # noqa: S311
    values: list[int] = []
    is_stated = True
    for slot in slots:
        value = source.randrange(slot.window.buckets)
        is_stated = is_stated if slot.is_dependent else value == 1
        values.append(slot.middle if slot.is_dependent and not is_stated else value)
    return tuple(values)


def statement_of(
    who: Holder, encoding: Encoding, survey: SurveyInputs, status: StatusList, payees: Payees
) -> Statement:
    """The holder's serial seeds their self-reported values."""
    serial = who.credential.serial
    return encoding.statement(
        survey,
        payees,
        issuer_key=KEY.public_key,
        secret=who.secret,
        credential=who.credential,
        status_path=status.path(serial),
        values=seeded_values(encoding.unpack(survey).reported, serial),
    )


def full_statement() -> Statement2:
    words, values = ENCODING_2.pack(FULL_SURVEY), seeded_values(FULL_SURVEY.reported, 0)
    return Statement2(example_statement(), words.further_ranges, words.slots, values)
