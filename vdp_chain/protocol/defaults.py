"""Limits that one party starts with and others must plan for."""

from decimal import Decimal

#: Responses in one transaction. With ordinary recipients that is about half the gas cap.
MAX_BATCH = 64

# A survey's, which its surveyor can change.

#: The best guess at who gave a response with self-reported answers is right once in this many.
HIDE_AMONG = 20

# A relayer's, in seconds, which its operator can change.

#: For a survey that has no `batch_wait`.
USUAL_WAIT = 10
#: The most that a survey's `batch_wait` is followed for.
LONGEST_WAIT = 86_400
#: With less time than this left in a survey, nothing waits.
DEADLINE_HEADROOM = 300

# A wallet's, which its owner can change.

#: The fewest credentials that a survey's frozen list may hold.
LEAST_CROWD = 20
#: The total epsilon that may be spent on signed questions with one issuer's credentials.
BUDGET = Decimal(20)
#: The most epsilon that one question may have.
QUESTION_LIMIT = Decimal(5)
#: The most that the self-reported answers of one response may have together.
RESPONSE_LIMIT = Decimal(100)
