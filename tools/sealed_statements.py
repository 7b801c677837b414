"""Sealed statements made without a wallet, a trustee or a chain, for benchmarks and tests."""

from collections.abc import Sequence
from dataclasses import replace

from tools.statements import DAY, FULL_SURVEY, KEY, Holder, holder
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.privacy.mechanisms import COIN_SCALE, Window
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.scope import Scope, pack_scope
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.encoding.v3.encoding import ENCODING_3
from vdp_chain.protocol.encoding.v3.statement import PartStatement
from vdp_chain.protocol.questions.asked import Asked, Seal
from vdp_chain.protocol.questions.question_word import Bucketing
from vdp_chain.protocol.questions.slot import Slot
from vdp_chain.protocol.values import ZERO_ADDRESS

#: They are seeded, and so are no secret: nothing sealed to them is hidden.
TRUSTEE_KEYS = tuple(eddsa.SigningKey(bytes([place]) * eddsa.SEED_BYTES) for place in (1, 2))

#: The fullest part has three ranges, four groups, and 48 slots that take all 252 counters.
FULL_PART = Asked(
    ranges=FULL_SURVEY.ranges,
    words=(),
    reported=tuple(Slot(Window(count, 1, COIN_SCALE // 2)) for count in [6, 6, 6, 7] * 12),
    seal=Seal({at: Bucketing(at, 5, 0, 1, missing_bucket=True) for at in range(4)}, (48,)),
)

_ANY_PAYEES = Payees(ZERO_ADDRESS, ZERO_ADDRESS)


def sealed_inputs(asked: Asked, status: StatusList, challenge: int = 1) -> SurveyInputs:
    """Give the inputs of a survey that no chain has, for `KEY`'s holders and `TRUSTEE_KEYS`."""
    words = ENCODING_3.pack(asked)
    return SurveyInputs(
        eddsa.key_hash(KEY.public_key),
        status.root,
        pack_scope(Scope(challenge, DAY, asked.eligibility)),
        words.questions,
        words.further_ranges,
        words.slots,
        tuple(key.public_key for key in TRUSTEE_KEYS),
    )


def part_statements(
    who: Holder,
    asked: Asked,
    values: Sequence[int] | None = None,
    *,
    status: StatusList | None = None,
    challenge: int = 1,
) -> tuple[PartStatement, ...]:
    """Make each part's statement. By default the holder is listed, and gives the middle values."""
    serial = who.credential.serial
    if status is None:
        status = StatusList(serial + 1)
    return ENCODING_3.statements(
        sealed_inputs(asked, status, challenge),
        _ANY_PAYEES,
        issuer_key=KEY.public_key,
        secret=who.secret,
        credential=who.credential,
        status_path=status.path(serial),
        values=[slot.middle for slot in asked.reported] if values is None else values,
    )


def full_part() -> PartStatement:
    """Make the first holder's statement for the fullest part, with the same scalars each time."""
    return replace(part_statements(holder(), FULL_PART)[0], ephemeral=3**158, blinding=5**107)
