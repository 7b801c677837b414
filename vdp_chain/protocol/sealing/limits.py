"""What one sealed response can hold. contracts/v3/Counters.sol has the same limits."""

from decimal import Decimal

from vdp_chain.crypto.commitment import COMMITTED_WORDS
from vdp_chain.protocol.questions.slot import REPORTED_SLOTS

MAX_PARTS = 4
#: The first part's include one for each signed question.
SLOTS_A_PART = REPORTED_SLOTS
MAX_SEALED_SLOTS = MAX_PARTS * SLOTS_A_PART

COUNTER_BITS = 20
COUNTERS_A_WORD = 12
COUNTERS_A_PART = COUNTERS_A_WORD * COMMITTED_WORDS
#: With more, a counter could spill into the next.
MAX_SEALED_RESPONSES = 2**COUNTER_BITS - 1

#: For each question that gives none, in a survey that gives none either.
SEALED_EPSILON = Decimal(4)
#: The fewest responses that any sum or difference of opened rows may cover.
USUAL_MIN_GROUP, LEAST_MIN_GROUP = 10, 5
MAX_TABLES = 8
