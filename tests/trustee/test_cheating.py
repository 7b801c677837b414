"""One trustee cheats, with the surveyor's help, and either learns nothing or is caught.

Asking the honest one early, twice or with too few responses is in test_sharing.py.
"""

import dataclasses
import itertools
import secrets

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.health import FORTY_EIGHT
from tests.support.sealed import SealedWorld, sealed_file, sealed_responses
from tools.local_chain import undoing
from tools.sealed_bulk import unproved_response
from vdp_chain.chain.sealed_surveys import ended_survey
from vdp_chain.chain.sending.payer import send
from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.commitment import commit
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.protocol.sealing import signatures, summing
from vdp_chain.protocol.sealing.acceptance import TrusteeKey
from vdp_chain.protocol.sealing.counters import counter_words
from vdp_chain.protocol.sealing.pads import pads_for
from vdp_chain.protocol.sealing.share import check_tables, combine, rows_digest
from vdp_chain.protocol.sealing.summing import KeyHolder

pytestmark = pytest.mark.slow

#: Two parts, and a table by party.
FILE = sealed_file(questions=[*FORTY_EIGHT, {**FORTY_EIGHT[0], "id": "last"}])
#: Five Democrats and then seven Republicans, each with one answer to everything.
PEOPLE = [((40, 0, 0 if n < 5 else 2), n % 5) for n in range(12)]
EITHER_PLACE = pytest.mark.parametrize("place", [0, 1], ids=["first cheats", "second cheats"])


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    """Surveys 1 and 2 have ended, with the same people's responses."""
    with vdp.devnet() as devnet:
        world = SealedWorld(devnet.url, tmp_path_factory.mktemp("sealed"), None)
        world.enrol(1)
        for _ in range(2):
            survey = world.open_survey(FILE)
            slots = world.chain.survey(survey).survey.slots
            world.fill(survey, [(codes, dict.fromkeys(slots, answer)) for codes, answer in PEOPLE])
        world.pass_time(30 * 86_400)
        world.ended, world.honest = ended_survey(world.chain, 1), world.shares(1)
        world.inputs = world.ended.survey.opening.inputs
        world.responses = list(sealed_responses(world.chain, 1, world.inputs))
        yield world
        world.issuer.close()


# False keys.

ORDER_TWO = Point(0, SCALAR_ORDER - 1)
ORDER_FOUR = curve.point_at(0)


def claiming(point, scalar=None):
    """A key that signs for this point, with this logarithm or with a guess."""
    key = eddsa.SigningKey(secrets.token_bytes(32))
    key.public_key, key.scalar = point, key.scalar if scalar is None else scalar
    return key


def own_plus(point):
    own = eddsa.SigningKey(secrets.token_bytes(32))
    return claiming(curve.add(own.public_key, point), own.scalar)


FALSE_KEYS = {
    "copied": claiming,
    "negated": lambda honest: claiming(Point(SCALAR_ORDER - honest.x, honest.y)),
    "doubled": lambda honest: claiming(curve.add(honest, honest)),
    "its own plus the other's": own_plus,
    "its own less the other's": lambda honest: own_plus(Point(SCALAR_ORDER - honest.x, honest.y)),
    "the identity": lambda _: claiming(curve.IDENTITY, 0),
    "of order two": lambda _: claiming(ORDER_TWO, 0),
    "of order four": lambda _: claiming(ORDER_FOUR, 0),
    # This one's proof of knowledge holds, since a signature is checked after clearing the cofactor.
    "its own plus one of small order": lambda _: own_plus(ORDER_FOUR),
    "off the curve": lambda honest: claiming(Point(honest.x, 5)),
    "unknown to it": lambda _: claiming(curve.multiply_base(12_345)),
}


def is_stopped(world, draft, account=None, wording=None, **changes):
    """Open a survey past the surveyor's own checks. Tell who refuses it, if anyone does."""
    terms = dataclasses.replace(draft.terms, **changes)
    call = world.chain.surveys.open(terms, wording or draft.wording.published())
    with undoing(world.node):
        try:
            send(world.node, account or world.account, call)
        except vdp.VdpError as error:
            assert "accept" in error.message or "trustee" in error.message, error
            return "contract"
        survey = world.chain.survey(world.chain.surveys.count()).survey
        try:
            # What a wallet checks before it answers, and a trustee before it shares.
            survey.check_seal(world.node.chain_id, world.chain.surveys.address)
        except vdp.VdpError as error:
            assert error.code == "invalid-acceptance"
            return "wallet"
    return None


@pytest.fixture(scope="module")
def draft(sealed):
    found = sealed.sealed_draft(sealed_file())
    cards = [each.card for each in sealed.trustees]
    sealed.proposal = sealed.surveyor.propose(sealed_file(), sealed.issuer.id, cards)
    assert is_stopped(sealed, found) is None
    return found


@EITHER_PLACE
@pytest.mark.parametrize("false_key", FALSE_KEYS.values(), ids=FALSE_KEYS)
def test_a_false_key_seals_no_response(sealed, draft, false_key, place):
    keys = list(draft.terms.acceptances)
    key, signing_key = false_key(keys[1 - place].key), sealed.trustees[place].signing_key
    keys[place] = sealed.proposal.accepted_by(place, signing_key, key).trustee_key
    with refused("invalid-acceptance"):
        sealed.proposal.check_keys(tuple(keys))
    assert is_stopped(sealed, draft, acceptances=tuple(keys))


def test_the_others_proof_of_knowledge_does_not_vouch_for_a_copy(sealed, draft):
    honest, cheat = draft.terms.acceptances[0], sealed.trustees[1]
    signed = sealed.proposal.accepted_by(1, cheat.signing_key, claiming(honest.key)).signature
    with refused("invalid-acceptance", "knows its key"):
        copy = TrusteeKey(cheat.card.address, honest.key, honest.knowledge, signed)
        sealed.proposal.check_key(1, copy)


def test_it_cannot_put_a_key_of_its_own_in_the_others_place(sealed, draft):
    own = eddsa.SigningKey(secrets.token_bytes(32))
    forged = sealed.proposal.accepted_by(0, sealed.trustees[1].signing_key, own).trustee_key
    keys = (forged, draft.terms.acceptances[1])
    assert is_stopped(sealed, draft, acceptances=keys) == "contract"


REPLAYS = {
    "surveyor": lambda world, _: {"account": world.funded_account()},
    "place": lambda _, draft: {"acceptances": draft.terms.acceptances[::-1]},
    "min_group": lambda _, draft: {
        "wording": draft.wording.published().replace(b'"min_group":5', b'"min_group":6')
    },
    "eligibility": lambda *_: {"eligibility": 1 | 30 << 5 | 31 << 37},
    "survey": lambda world, _: {"acceptances": world.ended.survey.opening.terms.acceptances},
}


@pytest.mark.parametrize("replay", REPLAYS.values(), ids=REPLAYS)
def test_an_acceptance_serves_for_no_other(sealed, draft, replay):
    assert is_stopped(sealed, draft, **replay(sealed, draft)) == "contract"


def test_an_acceptance_does_not_open_the_same_survey_twice(sealed):
    opening = sealed.ended.survey.opening
    again = dataclasses.replace(sealed.sealed_draft(FILE), wording=sealed.ended.survey.wording)
    assert again.wording.published() == opening.wording
    assert is_stopped(sealed, again, acceptances=opening.terms.acceptances) == "contract"


# Opening alone.


def true_words(sealed, person):
    slots = sealed.ended.survey.asked.parts[0]
    return counter_words(slots.values(), [PEOPLE[person][1]] * len(slots))


def pads_of(sealed, place, person, key_of=None):
    """The first part's pads of counters for that place, as that trustee's key gives them."""
    key = sealed.trustees[place if key_of is None else key_of].holder(sealed.inputs).secret_key
    nullifier, (part, _) = sealed.responses[person]
    shared_y = curve.multiply_y(part.ephemeral_y, key)
    context = (sealed.inputs.scope, nullifier, 0, place, len(part.counters))
    return pads_for(shared_y, *context).counters


def less(words, *others):
    columns = zip(words, *others, strict=True)
    return tuple((first - sum(rest)) % SCALAR_ORDER for first, *rest in columns)


@EITHER_PLACE
def test_one_key_reads_no_answer(sealed, place):
    for person, (_, (part, _)) in enumerate(sealed.responses):
        alone, true = (
            less(part.counters, pads_of(sealed, place, person)),
            true_words(sealed, person),
        )
        assert less(alone, pads_of(sealed, 1 - place, person)) == true
        guessed = less(alone, pads_of(sealed, 1 - place, person, key_of=place))
        assert not set(true) & {*alone, *guessed}
    # Two who answered alike can't be seen to have done so, even by their commitments.
    one, other = (sealed.responses[person][1][0] for person in (1, 6))
    assert true_words(sealed, 1) == true_words(sealed, 6)
    assert one.commitment != other.commitment
    assert less(one.counters, pads_of(sealed, place, 1)) != less(
        other.counters, pads_of(sealed, place, 6)
    )


def test_its_key_and_the_others_share_open_no_fewer_than_min_group(sealed):
    """The first trustee takes each combination of the second's rows off each set of responses."""
    people = range(len(PEOPLE))
    half_open = [less(sealed.responses[n][1][0].counters, pads_of(sealed, 0, n))[0] for n in people]
    rows = [row.parts[0].counters[0] for row in sealed.honest[1].rows]
    signs = itertools.product((-1, 0, 1), repeat=len(rows))
    pad_sums = {sum(map(int.__mul__, each, rows)) % SCALAR_ORDER for each in signs}
    answers = [true_words(sealed, n)[0] for n in people]
    opened = [
        subset
        for size in range(1, len(PEOPLE) + 1)
        for subset in itertools.combinations(people, size)
        if sum(half_open[n] - answers[n] for n in subset) % SCALAR_ORDER in pad_sums
    ]
    assert opened == [tuple(range(5)), tuple(range(5, 12)), tuple(people)]


def test_no_search_finds_the_responses_behind_a_groups_commitment(sealed, monkeypatch):
    commitments = [parts[0].commitment for _, parts in sealed.responses]
    sums = set(map(curve.sum_of, itertools.combinations(commitments, 5)))
    row = combine(sealed.ended, sealed.honest).rows[1]
    assert row.size == 5
    assert commit(row.parts[0].words, row.parts[0].blinding) not in sums
    monkeypatch.setattr(KeyHolder, "_masks", lambda *_: (0, 0))
    assert sealed.shares(1)[0].rows[1].parts[0].commitment in sums


# False shares.


def changed(sealed, place, *changes):
    """The share with (row, part, amount) added to first words, and signed again as it then is."""
    share, sign = sealed.honest[place], (1, -1)[place]
    rows = [list(row.parts) for row in share.rows]
    for row, part, amount, *recommit in changes:
        sums = rows[row][part]
        first = (sums.counters[0] + sign * amount) % SCALAR_ORDER
        shift = commit([amount % curve.SUBGROUP_ORDER], 0) if recommit else curve.IDENTITY
        commitment = curve.add(Point(*sums.commitment), shift)
        rows[row][part] = sums.model_copy(
            update={"counters": (first, *sums.counters[1:]), "commitment": commitment}
        )
    pairs = zip(share.rows, rows, strict=True)
    return signed(sealed, share, [x.model_copy(update={"parts": tuple(y)}) for x, y in pairs])


def signed(sealed, share, rows):
    committed = [(row, [Point(*each.commitment) for each in row.parts]) for row in rows]
    key = sealed.trustees[share.place].signing_key
    signature = signatures.sign(key, rows_digest(sealed.ended, committed))
    return share.model_copy(update={"rows": tuple(rows), "signature": signature})


def is_caught(sealed, false_share, cause):
    with refused("invalid-share", cause):
        shares = [false_share, sealed.honest[1 - false_share.place]]
        check_tables(sealed.ended, combine(sealed.ended, shares))


ORDER, RECOMMITTED = curve.SUBGROUP_ORDER, True
FALSE_SUMS = {
    "one more answer": ([(0, 0, 1), (1, 0, 1)], "don't open"),
    "one more, with commitments to match": (
        [(0, 0, 1, RECOMMITTED), (1, 0, 1, RECOMMITTED)],
        "different rows",
    ),
    "moved between rows": ([(1, 0, -1), (2, 0, 1)], "don't open"),
    "moved, with commitments to match": (
        [(1, 0, -1, RECOMMITTED), (2, 0, 1, RECOMMITTED)],
        "different rows",
    ),
    "moved between parts": ([(0, 0, -1), (0, 1, 1), (1, 0, -1), (1, 1, 1)], "don't open"),
    "plus the curve's order": ([(0, 0, ORDER), (1, 0, ORDER)], "can't be counts"),
}


def test_honest_shares_open_the_true_counts(sealed):
    rows = check_tables(sealed.ended, combine(sealed.ended, [changed(sealed, 0), sealed.honest[1]]))
    assert [set(row.histograms.values()) for row in rows] == [
        {(3, 3, 2, 2, 2)},
        {(1, 1, 1, 1, 1)},
        {(2, 2, 1, 1, 1)},
    ]


@EITHER_PLACE
@pytest.mark.parametrize(("changes", "cause"), FALSE_SUMS.values(), ids=FALSE_SUMS)
def test_false_sums_are_caught(sealed, changes, cause, place):
    is_caught(sealed, changed(sealed, place, *changes), cause)


def share_of(sealed, place, responses, relabel=lambda labels: labels):
    """The trustee's share of these responses, as if the contract had accepted them."""
    cheat = sealed.trustees[place]
    cells = {relabel(x): cell for x, cell in cheat.cells(sealed.inputs, responses).items()}
    sums = tuple(term.commitment for term in summing.merged(list(cells.values())).terms)
    ended = sealed.ended._replace(responses=len(responses), commitments=sums)
    return cheat.holder(sealed.inputs).share(ended, cells, cheat.signing_key)


@EITHER_PLACE
@pytest.mark.parametrize("kept", [(11, 0), (12, 1), (11, 1)], ids=["fewer", "more", "replaced"])
def test_a_share_of_other_responses_is_caught(sealed, place, kept):
    survey = sealed.ended.survey
    invented = unproved_response(survey, PEOPLE[-1][0], dict.fromkeys(survey.slots, 0))
    responses = sealed.responses[: kept[0]] + [invented] * kept[1]
    both = [share_of(sealed, each, responses) for each in (0, 1)]
    is_caught(sealed, both[place], "different rows")
    # The overall totals hold even if both cheat.
    with refused("invalid-share", "all 12 responses|that the contract accepted"):
        check_tables(sealed.ended, combine(sealed.ended, both))


@EITHER_PLACE
def test_other_rows_than_the_rules_are_caught(sealed, place):
    share = sealed.honest[place]
    swapped = share_of(sealed, place, sealed.responses, lambda x: bytes([2 - x[0], *x[1:]]))
    smaller = share.rows[1].model_copy(update={"size": 1})
    for false in (
        swapped,
        signed(sealed, share, share.rows[:1]),
        signed(sealed, share, [*share.rows, smaller]),
    ):
        is_caught(sealed, false, "different rows")


@EITHER_PLACE
def test_a_share_of_another_survey_or_in_the_others_name_is_caught(sealed, place):
    other, own = sealed.trustees[place].share(sealed.chain, 2), sealed.honest[place]
    is_caught(sealed, other, "is for survey 2")
    is_caught(sealed, other.model_copy(update={"survey": 1, "scope": own.scope}), "isn't its own")
    with refused("invalid-share", "isn't its own"):
        combine(sealed.ended, [own, own.model_copy(update={"place": 1 - place})])
