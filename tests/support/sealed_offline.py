"""Sealed surveys of an imagined staff, accepted by two trustees, with no chain and no proofs."""

from datetime import date

from tests.support.rosters import schema_of
from tests.support.sealed import BareTrustee
from tests.support.world import survey_file
from tools.statements import address_named
from vdp_chain.protocol.encoding.scope import Scope, pack_scope
from vdp_chain.protocol.encoding.v3.encoding import ENCODING_3
from vdp_chain.protocol.sealing.acceptance import Proposal
from vdp_chain.protocol.survey.read_back import read_questions
from vdp_chain.protocol.survey.survey import Opening, Survey, Terms
from vdp_chain.protocol.values import ZERO_ADDRESS

TODAY = date(2030, 6, 1)
STAFF = schema_of(
    department={"type": "choice", "options": ["Law", "Physics", "Music", "Other", "Biology"]},
    gender={"type": "choice", "options": ["Woman", "Not stated", "Man"], "optional": True},
    member={"type": "yes-no", "optional": True},
    rating={"type": "number", "min": "-2.5", "max": "7.5", "decimals": 1, "optional": True},
    born={"type": "date", "optional": True},
    pay={"type": "number", "min": 0, "max": 200_000},
    site={"type": "choice", "options": [f"Site {number}" for number in range(300)]},
)
CHAIN_ID, CONTRACT, SURVEYOR = 1, address_named("contract"), address_named("surveyor")
TRUSTEES = (BareTrustee("Staff union", "https://union.example"), BareTrustee("Research office"))
HAPPY = {"id": "happy", "text": "Are you happy?", "type": "yes-no"}


def choice(name, options, **keys):
    listed = [f"Option {number}" for number in range(options)]
    return {"id": name, "text": "Which?", "type": "choice", "options": listed} | keys


def staff_file(*by, questions=(HAPPY,), **changes):
    """A table may be given by its attribute's name alone."""
    tables = [{"attribute": each} if isinstance(each, str) else each for each in by]
    keys = {"questions": list(questions), "eligibility": None, "sealed": {"by": tables}}
    return survey_file(**keys | changes)


def compiled(file):
    return read_questions(file.wording(TODAY), STAFF)[0]


def proposal_of(file):
    wording = file.wording(TODAY, tuple(each.card.trustee for each in TRUSTEES))
    words = ENCODING_3.pack(compiled(file))
    return Proposal.of(CHAIN_ID, CONTRACT, SURVEYOR, 1, words, wording.published())


def opening_of(file, *, is_accepted=False):
    proposal = proposal_of(file)
    keys = tuple(each.accept(proposal).trustee_key for each in TRUSTEES if is_accepted)
    terms = Terms(1, ZERO_ADDRESS, 0, 0, 1, 0, *proposal.words, keys)
    scope = pack_scope(Scope(7, 0, compiled(file).eligibility))
    return Opening(1, SURVEYOR, terms, 0, 0, 1, b"", scope, proposal.wording.encode())


def read(opening):
    return Survey.read(opening, STAFF, ENCODING_3)
