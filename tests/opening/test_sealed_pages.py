"""What a server shows of a sealed survey, before and after its reveal."""

import contextlib
import html

import pytest
import requests

import vdp_chain as vdp
from tests.support.checks import eventually, refused
from tests.support.opened import post, reveal_totals
from tests.support.phone import running_chromium
from tests.support.sealed import BareTrustee
from tests.support.world import survey_file
from vdp_chain.indexer import index as index_module
from vdp_chain.protocol.survey import shapes

PUBLIC_CLAIMS = ("mixes of", "responses mixed", "no name on it", "rows.csv", "is noisy too")


@pytest.fixture
def serve(rewound, open_index, monkeypatch):
    monkeypatch.setattr(index_module, "_POLL_SECONDS", 0.2)
    with contextlib.ExitStack() as cleanup:
        yield (
            lambda **options: (
                cleanup.enter_context(
                    vdp.serving(vdp.Services(rewound.chain, open_index(), **options))
                ).url
            )
        )


def get(url):
    return requests.get(url, timeout=30)


def test_a_sealed_page_has_the_count_and_the_trustees_as_text(rewound, serve, monkeypatch):
    hostile = BareTrustee('<script>alert("x")</script>', 'https://example.org/"><b>')
    monkeypatch.setattr(rewound, "trustees", [hostile, rewound.trustees[1]])
    survey = rewound.open_survey()
    unanswered = rewound.open_survey(closes="2h")
    rewound.pass_time(3 * 3600)
    url = serve()
    page = get(f"{url}/surveys/{survey}").text
    assert ("<script>alert" in page, '"><b>' in page.partition("example.org")[2][:9]) == (
        False,
    ) * 2
    assert 'href="https://example.org' not in page
    words = html.unescape(page)
    for expected in (
        *(hostile.card.name, hostile.card.url, hostile.card.address),
        *("0 people have answered so far", "hasn't verified their names", "(4 groups)"),
        *("5 responses.", "The survey ends when it is full"),
    ):
        assert expected in words
    assert "No results will be opened" in get(f"{url}/surveys/{unanswered}").text
    assert "24 people have answered." in get(f"{url}/surveys/1").text


def test_the_api_describes_the_seal_and_refuses_figures(rewound, survey, serve):
    url = serve()
    described = get(f"{url}/api/v1/surveys/{survey.id}").json()
    assert shapes.Survey(**described).to_json() == rewound.chain.survey(survey.id).to_json()
    expected = {
        "sealed": True,
        "revealed": False,
        "parts": 1,
        "min_group": 5,
        "tables": [{"id": "party", "group_count": 4}],
        "trustees": [
            {"name": each.card.name, "url": None, "address": each.card.address}
            for each in rewound.trustees
        ],
    }
    assert {key: described[key] for key in expected} == expected
    for path in (
        "api/v1/surveys/1/results",
        "api/v1/surveys/1/results?by=party",
        "surveys/1/results.csv",
    ):
        reply = get(f"{url}/{path}")
        assert (reply.status_code, reply.json()["error"]["code"]) == (409, "sealed")


def test_a_revealed_page_has_breakdowns_once_the_tables_are_posted(rewound, survey, serve):
    reveal_totals(rewound, survey)
    url = serve()
    page = get(f"{url}/surveys/1").text
    assert ('id="question-1"' in page, 'href="?by=party#by"' in page) == (True, True)
    assert get(f"{url}/api/v1/surveys/1/results").status_code == 200
    refusal = get(f"{url}/api/v1/surveys/1/results?by=party").json()["error"]
    assert refusal["code"] == "no-tables"

    post(rewound, survey)
    eventually(lambda: get(f"{url}/surveys/1?by=party").ok)
    page = get(f"{url}/surveys/1?by=party").text
    folded = page.partition('id="folded"')[2].partition("</p>")[0]
    assert ("Independent" in folded, "Republican" in folded, "Democrat" in folded) == (
        True,
        True,
        False,
    )
    assert [each for each in PUBLIC_CLAIMS if each in page] == []
    assert '"Other"' in get(f"{url}/surveys/1/results.csv?by=party").text
    assert get(f"{url}/surveys/1/rows.csv").json()["error"]["code"] == "no-rows"
    assert get(f"{url}/surveys/1?by=happy").status_code == 400


def test_one_server_follows_a_public_and_a_sealed_deployment(rewound, survey, serve, tmp_path):
    deployment = vdp.deploy(rewound.node, rewound.account, registry=rewound.deployment)
    public = vdp.Chain(rewound.node, deployment)
    surveyor = vdp.Surveyor(public, rewound.account)
    surveyor.open(surveyor.draft(survey_file(), rewound.issuer.id))
    with contextlib.closing(vdp.Index(tmp_path / "public.db", public)) as index:
        index.catch_up()
        other = vdp.Served(public, index)
        url = serve(further=[other])
        assert get(f"{url}{other.path}/api/v1/surveys/1/results").json()["responses"] == 0
        assert get(f"{url}{other.path}/api/v1/surveys/1").json()["sealed"] is False
        assert get(f"{url}/api/v1/surveys/1/results").status_code == 409
        with refused("not-sealed"):
            index.results(1, shares=survey.shares)


@pytest.mark.slow
def test_an_open_page_shows_the_results_once_they_are_revealed(rewound, survey, serve):
    with running_chromium() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 900})
        page.goto(f"{serve()}/surveys/{survey.id}")
        assert page.inner_text("#standing").lower() == "sealed"
        vdp.reveal(rewound.chain, rewound.account, survey.id, survey.shares)
        page.wait_for_selector("#question-1")
        assert page.locator("#pending").count() == 0
        page.click("#breakdowns summary")
        page.click("#breakdowns a")
        assert "14 people" in page.inner_text("#by")
