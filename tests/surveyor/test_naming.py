"""What `plan` and `create` say of who could be named, and of who could afford to answer."""

import re
from decimal import Decimal

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.health import HEALTH, HEALTH_SCHEMA, HEALTH_SURVEY, own
from tests.support.world import SCHEMA, survey_file
from vdp_chain.protocol.survey.wording import Wording

TELLING = ("party", "education", "tv_news_days", "votes_dole")


def health(**changes):
    return vdp.SurveyFile(**dict(HEALTH_SURVEY) | changes)


def telling(names=TELLING, epsilon=5):
    signed = [{"text": "?", "attribute": name, "epsilon": Decimal(epsilon)} for name in names]
    return survey_file(questions=[*signed, own("harassed")], eligibility=None, max_responses=900)


def about_naming(plan):
    return [each for each in plan.warnings if "could name" in each]


def test_the_health_example_is_hidden_by_default():
    plan = vdp.plan_survey(HEALTH_SURVEY, HEALTH_SCHEMA)
    # For a window, c is e^ε (K + w - 1) / (w e^ε + K - 1). The ε is 2.5, and e^ε is 12.18.
    odds = 12.182494
    c = (2 * odds / (odds + 1)) * (59 * odds / (20 * odds + 39)) * (4 * odds / (odds + 3))
    mixing = {"hide_among": 20, "narrowing": pytest.approx(c, rel=1e-5), "least_mix": 302}
    assert plan.to_json()["mixing"] == mixing
    assert plan.to_json()["best_guess"] == pytest.approx(c / 302, rel=1e-5)
    assert not about_naming(plan)


@pytest.mark.parametrize(("respondents", "chance"), [(10, 1), (100, 0.151), (500, 0.030)])
def test_one_last_mix_holds_everyone_who_answers(respondents, chance):
    plan = vdp.plan_survey(HEALTH_SURVEY, HEALTH_SCHEMA, respondents=respondents)
    assert plan.best_guess == pytest.approx(chance, abs=5e-4)
    assert bool(about_naming(plan)) == (chance > 0.05)


@pytest.mark.parametrize(("places", "is_told"), [(301, True), (302, False)])
def test_the_plan_says_how_many_places_a_mix_needs(places, is_told):
    setting = vdp.PlanSetting(HEALTH_SCHEMA, crowd=5000)
    plan = vdp.plan_survey(health(max_responses=places), setting, respondents=100)
    (warning,) = about_naming(plan)
    assert ("max_responses below 302" in warning) == is_told


def test_with_mixing_off_the_plan_says_that_wallets_refuse():
    plan = vdp.plan_survey(health(hide_among=1), HEALTH_SCHEMA)
    assert plan.best_guess == 1
    assert any("hide_among is 1, and by default wallets refuse" in x for x in plan.warnings)


def test_each_remedy_is_enough_and_the_softer_epsilon_is_the_highest_that_is():
    (warning,) = about_naming(vdp.plan_survey(telling(), vdp.PlanSetting(SCHEMA, crowd=944)))
    assert "By default wallets refuse that in a crowd of 944" in warning
    dropped = re.findall(r'"(\w+)"', warning)
    softer = Decimal(re.search(r"at most (\d\.\d)", warning)[1])
    kept = [name for name in TELLING if name not in dropped]
    assert len(kept) == 3
    for mended in (telling(kept), telling(epsilon=softer)):
        assert vdp.plan_survey(mended, SCHEMA).best_guess <= 0.05
    assert vdp.plan_survey(telling(epsilon=softer + Decimal("0.1")), SCHEMA).best_guess > 0.05


def test_mixes_set_the_gas_whatever_the_batch_wait():
    mixed, waiting, alone = (
        vdp.plan_survey(health(max_responses=1_200, **changes), HEALTH_SCHEMA)
        for changes in ({}, {"batch_wait": "1m"}, {"hide_among": 1})
    )
    # Two mixes of 302 and one of 596, in transactions of at most 64.
    assert mixed.cost.traffic.batches == 5 + 5 + 10
    assert waiting.cost.traffic == mixed.cost.traffic
    assert any("batch_wait has no effect" in each for each in waiting.warnings)
    assert alone.cost.gas_per_response > 3 * mixed.cost.gas_per_response


def test_the_command_gives_the_chance(command):
    shown = command("survey", "plan", HEALTH / "survey.toml", "--schema", HEALTH / "schema.toml")
    assert "is right at most 5% of the time" in " ".join(shown.out.split())


@pytest.mark.parametrize(("written", "version"), [(None, 2), (20, 2), (1, 3), (50, 3)])
def test_only_another_hide_among_needs_a_later_wording(written, version):
    wording = health(hide_among=written).wording(vdp.PlanSetting(SCHEMA).today)
    assert Wording.from_bytes(wording.published()).version == version


@pytest.mark.parametrize("written", ["0", "2.5", '"20"', "true"])
def test_a_hide_among_that_is_no_count(tmp_path, written):
    (tmp_path / "s.toml").write_text(
        f"hide_among = {written}\n{(HEALTH / 'survey.toml').read_text()}"
    )
    with refused("invalid-survey", "hide_among"):
        vdp.SurveyFile.from_toml(tmp_path / "s.toml")


def test_create_gives_the_chance_and_refuses_a_survey_that_ends_before_its_last_mix(world):
    world.enrol(1)
    draft = world.surveyor.draft(telling(), world.issuer.id)
    assert draft.naming.best_guess == 1
    assert about_naming(draft)
    short = survey_file(questions=[own("harassed")], closes="1h")
    with refused("invalid-survey", "nobody could answer"):
        world.surveyor.draft(short, world.issuer.id)


def test_a_second_wave_counts_what_the_first_took_from_the_budget(world):
    def about_the_budget(file):
        setting = vdp.PlanSetting.on_chain(world.chain, world.issuer.id, file)
        found = [
            [each for each in warnings if "earlier survey" in each]
            for warnings in (
                vdp.plan_survey(file, setting).warnings,
                world.surveyor.draft(file, world.issuer.id).warnings,
            )
        ]
        assert found[0] == found[1]
        return found[0]

    (wallet,) = world.enrol(1)
    wave = {"questions": telling(epsilon=3).questions[:4], "eligibility": None}
    unanswered = world.open_survey(**wave)
    assert about_the_budget(survey_file(**wave))
    world.surveyor.close(unanswered)
    world.pass_time(2 * 3600)
    assert not about_the_budget(survey_file(**wave))

    world.submit(world.answer(wallet, world.open_survey(**wave)))
    (warning,) = about_the_budget(survey_file(**wave))
    assert "has spent ε = 12.00" in warning
    assert "at most ε = 8.00" in warning
    assert wallet.review(world.chain, world.open_survey(**wave), min_crowd=1).obstacle.code == (
        "over-budget"
    )
