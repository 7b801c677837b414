"""What an issuer or a surveyor can put on chain: a schema, a status list, terms and wording."""

import contextlib
import dataclasses
import json

import pytest

import vdp_chain as vdp
from tests.formats.samples import SAMPLES
from tests.fuzz import questionnaire
from tests.fuzz.campaign import no_refusal
from tests.fuzz.mutation import changed_json, json_bytes
from tests.support import hostile
from tests.support.flood import flood_world, rewinding
from vdp_chain.chain.contracts.registry import read_registration
from vdp_chain.cli.render.results_lines import results_lines
from vdp_chain.cli.render.survey_lines import survey_lines
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.status_list import CAPACITY, StatusList
from vdp_chain.privacy.mechanisms import COIN_SCALE, Window
from vdp_chain.protocol.encoding.scope import Eligibility, Scope, pack_eligibility, pack_scope
from vdp_chain.protocol.encoding.v2.encoding import ENCODING_2
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.protocol.survey.live_survey import LiveSurvey
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.results.html.pages import list_page
from vdp_chain.wallet.review.disclosure import disclosures

SCHEMA = json.loads(vdp.Schema.from_toml(SAMPLES / "schema.toml").published())
_BOUNDS = (0, 1, 375, 19_850_403, 20_000_230, 99_991_232, MISSING - 1)


@dataclasses.dataclass(frozen=True)
class Hostile:
    schema: bytes
    wording: bytes
    questions: tuple[int, ...]
    eligibility: Eligibility | None
    further_ranges: int = 0
    slots: tuple[int, ...] = (0,) * 8


def hostile_survey(rng, sound):
    """The sound survey with some of its parts changed, each as far as the contracts allow."""
    parts = ("schema", "wording", "questions", "eligibility")
    changed = rng.sample(parts, rng.choice((1, 1, 2, 4)))
    opening, words = sound.opening, list(sound.opening.terms.questions)
    if "questions" in changed:
        used = rng.randint(1, len(words))
        words = [rng.choice((word, hostile.random_word(rng))) for word in words[:used]]
    bounds = sound.scope.eligibility
    if "eligibility" in changed:
        bounds = Eligibility(rng.randrange(5), *sorted(rng.choices(_BOUNDS, k=2)))
    wording = json.loads(opening.wording)
    return Hostile(
        (changed_json(rng, SCHEMA) if "schema" in changed else json_bytes(SCHEMA))[: 32 * 1024],
        (changed_json(rng, wording) if "wording" in changed else opening.wording)[: 8 * 1024],
        (*words, 0, 0, 0)[:4],
        bounds,
    )


def hostile_questionnaire(rng):
    """Its slots follow its changed wording where they can, and then some get extreme noise."""
    wording, asked = questionnaire.WORDING.published(), questionnaire.ASKED
    if rng.random() < 0.8:
        wording = changed_json(rng, json.loads(wording))[: 64 * 1024]
        with contextlib.suppress(vdp.VdpError):
            asked = compile_survey(Wording.from_bytes(wording), questionnaire.SCHEMA)
    slots = list(asked.reported)
    for place in rng.sample(range(len(slots)), min(len(slots), rng.choice((0, 1, 3)))):
        buckets, width = slots[place].window.buckets, slots[place].window.width
        window = Window(
            buckets, rng.choice((width, width, buckets)), rng.choice((1, COIN_SCALE - 1))
        )
        slots[place] = dataclasses.replace(slots[place], window=window)
    words = ENCODING_2.pack(dataclasses.replace(asked, reported=tuple(slots)))
    first_range = next(iter(asked.ranges), None)
    schema = changed_json(rng, SCHEMA)[: 32 * 1024] if rng.random() < 0.1 else json_bytes(SCHEMA)
    return Hostile(schema, wording, words.questions, first_range, words.further_ranges, words.slots)


def words_of(survey):
    names = ("questions", "further_ranges", "slots")
    return {name: getattr(survey, name) for name in names}


def describe(live):
    json.dumps(live.to_json(), allow_nan=False)
    text = "".join([*survey_lines(live), *disclosures(live, 100), list_page([live], 1, 1, "./")])
    assert len(text) < 1_000_000


@pytest.fixture(scope="module")
def samples():
    """The hostile surveys start from the first release's schema and its survey of signed questions."""
    return SAMPLES


@pytest.mark.parametrize(("kind", "count"), [("signed", 250), ("self-reported", 150)])
def test_schemas_wordings_and_words(fuzz, chain, kind, count):
    sound, key = chain.survey(1), chain.registry.registration(1).key
    opening, key_hash = sound.survey.opening, eddsa.key_hash(key)

    def make(rng):
        return hostile_survey(rng, sound.survey) if kind == "signed" else hostile_questionnaire(rng)

    def read(given):
        schema = read_registration(1, key, key_hash, given.schema).schema
        changed = dataclasses.replace(
            opening,
            terms=dataclasses.replace(opening.terms, **words_of(given)),
            scope=pack_scope(Scope(0, 0, given.eligibility)),
            wording=given.wording,
        )
        describe(LiveSurvey(Survey.read(changed, schema, ENCODING_2), sound.state, sound.currency))

    fuzz(f"event data, {kind}", count, make, read)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with flood_world(tmp_path_factory.mktemp("flood")) as created:
        yield created


def test_events_on_a_chain_beside_an_honest_survey(fuzz, chain, world, tmp_path):
    sound, (wallet,) = chain.survey(1).survey, world.enrol()
    honest = world.open_survey(questions=[{"text": "Dole?", "attribute": "votes_dole"}])
    world.flood(honest, 3)
    expected = world.chain.survey(honest).to_json()

    def make(rng):
        issued = rng.choice((0, 1, 1, 129, CAPACITY))
        # A serial may be revoked twice, or never have been issued.
        revoked = rng.choices((0, 1, 128, CAPACITY - 1, 2**24 - 1), k=rng.choice((0, 1, 30)))
        root = StatusList(issued, revoked).root if rng.random() < 0.8 else 1
        status = (root, issued, b"".join(serial.to_bytes(3) for serial in revoked))
        terms = {
            "closes_at": rng.choice((2**33, 2**40 - 1)),
            "max_responses": rng.choice((3, 2**24 - 1)),
        }
        survey = hostile_survey(rng, sound) if rng.random() < 0.5 else hostile_questionnaire(rng)
        return survey, status, terms, rng.choice((0, 1, 3))

    def read(given):
        survey, status, terms, responses = given
        with rewinding(world):
            issuer = hostile.register(world, survey.schema, status)
            words = words_of(survey) | {"eligibility": pack_eligibility(survey.eligibility)}
            opened = hostile.open_raw(world, survey.wording, issuer=issuer, **words, **terms)
            world.flood(opened, responses)
            with no_refusal():
                check_the_others_are_served()
            # A refusal from here on is of the hostile survey alone.
            list(results_lines(vdp.on_chain_results(world.chain, opened)))
            describe(wallet.review(world.chain, opened).live)

    def check_the_others_are_served():
        assert index.catch_up().surveys == 2
        assert hostile.show_everything(index)[0] == "open"
        assert index.survey(honest).to_json() == expected
        assert expected in [each.to_json() for each in world.chain.list_surveys()]
        assert len([each.to_json() for each in world.chain.list_issuers()]) == 2
        assert wallet.review(world.chain, honest, min_crowd=1).obstacle is None

    with contextlib.closing(vdp.Index.in_home(tmp_path, world.chain)) as index:
        fuzz("event data, on a chain", 8, make, read)
