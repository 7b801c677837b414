"""The pages and the report, in headless Chromium."""

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

import vdp_chain as vdp
from tests.support import hostile
from tests.support.health import OWN_QUESTIONS, own
from tests.support.postgresql import required
from tests.support.proxy import Failure
from tools.system_packages import find_chromium
from vdp_chain.text import printable
from vdp_chain.web import page_routes

pytestmark = pytest.mark.slow

EXAMPLE, HOSTILE, EMPTY = 1, 2, 3
WIDTHS = {"phone": 360, "desktop": 1280}
PATIENCE = 120_000


@pytest.fixture(scope="module", autouse=True)
def surveys(module_world):
    module_world.flood(module_world.open_survey(), 120)
    module_world.flood(hostile.open_hostile_survey(module_world), 40)
    module_world.open_survey(title="Nobody came")


@pytest.fixture(scope="module")
def browser():
    program = required(find_chromium(), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Tests can read `.fetched`, and `.complaints`: script errors and breaches of the policy."""
    opened = browser.new_page()
    opened.set_default_timeout(PATIENCE)
    opened.fetched, opened.complaints = [], []
    opened.on("request", lambda request: opened.fetched.append(request.url))
    opened.on("pageerror", opened.complaints.append)
    opened.on("console", lambda message: opened.complaints.append(message.text))
    yield opened
    opened.close()


def test_a_survey_is_found_and_shows_its_figures(serve, page):
    url = serve()
    page.goto(url)
    page.get_by_role("link", name="The 1996 electorate").click()
    page.wait_for_url(f"{url}/surveys/{EXAMPLE}")
    tiles = [page.inner_text(f"#{name}") for name in ("responses", "paid", "left", "standing")]
    assert tiles == ["120", "0.144 ether", "1.056 ether", "provisional"]

    vote = requests.get(f"{url}/api/v1/surveys/1/results", timeout=120).json()["questions"][1]
    yes, section = vote["shares"]["yes"], page.locator("section", has_text="vote for Dole")
    row = section.locator(".row").last
    assert f"{yes['estimate']:.1%} {yes['low']:.1%} to {yes['high']:.1%}" in row.inner_text()
    # What is drawn, measured on the screen.
    track, dot, noisy = (
        row.locator(part).bounding_box() for part in (".track", ".estimate", ".noisy")
    )
    drawn = (dot["x"] + dot["width"] / 2 - track["x"]) / track["width"]
    assert drawn == pytest.approx(yes["estimate"], abs=0.005)
    assert noisy["width"] / track["width"] == pytest.approx(vote["counts"][1] / 120, abs=0.005)
    assert "chance of 75.0%" in section.inner_text()
    assert "at most 3 times as likely" in section.inner_text()
    assert "at most 75% sure" in section.inner_text()
    assert page.locator("section", has_text="How old").locator(".plot .noisy").count() > 20
    assert page.locator("#timeline polyline").count() == 1

    page.get_by_role("link", name="party", exact=True).click()
    expect(page.locator(".cross-table")).to_have_count(3, timeout=PATIENCE)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert '"party","Republican"' in download.value.path().read_text()
    assert page.complaints == []
    assert all(address.startswith(url) for address in page.fetched)


@pytest.mark.parametrize("device", WIDTHS)
def test_no_page_is_wider_than_the_screen(serve, page, device, tmp_path):
    url = serve()
    page.set_viewport_size({"width": WIDTHS[device], "height": 800})
    for number, path in enumerate(("", "surveys/1", "surveys/2?by=%3Dsize", "surveys/3", "none")):
        page.goto(f"{url}/{path}")
        page.screenshot(path=tmp_path / f"{device}-{number}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= WIDTHS[device], path


def test_a_questionnaire_shows_what_each_answer_rests_on(world, serve, page):
    signed = {"text": "Your party?", "attribute": "party"}
    questions = [signed, *OWN_QUESTIONS["questions"]]
    survey = world.open_survey(**OWN_QUESTIONS | {"questions": questions}, description="On habits")
    world.flood(survey, 150)
    url = serve()
    page.set_viewport_size({"width": WIDTHS["phone"], "height": 800})
    page.goto(f"{url}/surveys/{survey}")
    assert page.inner_text("#description") == "On habits"
    sections = ["Your health", "Sleep", "Mood", "Tobacco and drugs"]
    assert page.locator("h2.section").all_inner_texts() == sections
    assert page.locator(".source").all_inner_texts() == ["signed"] + ["self-reported"] * 18
    assert "but not from the true one" in page.inner_text("main")
    assert "with them, ε = 5.00" in page.locator("section", has_text="100 cigarettes").inner_text()
    assert "ε = 2.50 for each option" in page.locator("section", has_text="Asthma").inner_text()

    found = requests.get(f"{url}/api/v1/surveys/{survey}/results", timeout=120).json()["questions"]
    follow_up = page.locator("section", has_text="Do you smoke now?")
    daily = found[-3]["among_stated"]["shares"]["Every day"]
    assert (
        f"{daily['low']:.1%} to {daily['high']:.1%}" in follow_up.locator(".row").last.inner_text()
    )
    assert "Asked only if smoked is yes" in follow_up.inner_text()

    page.get_by_role("link", name="conditions", exact=True).click()
    expect(page.locator(".cross-table .source")).to_have_count(18, timeout=PATIENCE)
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTHS["phone"]
    assert page.complaints == []


def test_a_questionnaires_hostile_text_stays_text(world, serve, browser):
    text = hostile.MARKUP + hostile.ESCAPE
    lead = own("<i>", "multiple", options=hostile.OPTIONS, hint=text, section=text)
    follow_up = own("next", show_if={"question": "<i>", "is": hostile.OPTIONS[0]})
    survey = world.open_survey(questions=[lead, follow_up], description=text)
    world.flood(survey, 20)
    page = browser.new_page(bypass_csp=True)
    page.goto(f"{serve()}/surveys/{survey}?by=%3Ci%3E")
    assert page.locator("img, i, main script").count() == 0
    assert page.text_content("main").count(printable(text)) == 3
    assert "includes <b>bold</b>" in page.text_content("main")
    page.close()


def test_an_open_page_keeps_a_notice_in_view_while_the_node_fails(proxy, serve, page):
    page.set_viewport_size({"width": WIDTHS["phone"], "height": 640})
    page.goto(f"{serve()}/surveys/{EXAMPLE}")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    notice = page.locator("#notice")
    expect(notice).to_be_hidden()
    proxy.fault = lambda *_: Failure("down")
    expect(notice).to_contain_text("last updated 20", timeout=PATIENCE)
    expect(notice).to_be_in_viewport(ratio=1)
    assert page.evaluate("scrollY") > 640
    proxy.fault = None
    expect(notice).to_be_hidden(timeout=PATIENCE)


def test_a_page_that_is_catching_up_becomes_the_survey(world, proxy, open_index, page):
    services = vdp.Services(world.chain, open_index())
    proxy.fault = lambda *_: Failure("down")
    with vdp.serving(services) as server:
        page.goto(f"{server.url}/surveys/{EXAMPLE}")
        expect(page.locator("h1")).to_have_text("Catching up")
        proxy.fault = None
        expect(page.locator("#responses")).to_have_text("120", timeout=PATIENCE)


def test_it_keeps_up_with_responses_an_outage_and_a_reorg(world, serve, page):
    snapshot = world.snapshot()
    survey = world.open_survey()
    page.goto(f"{serve()}/surveys/{survey}")
    page.evaluate("window.isSameLoad = true")
    assert "no responses" in page.inner_text("main")

    page.context.set_offline(True)
    expect(page.locator("#offline")).to_be_visible(timeout=PATIENCE)
    world.flood(survey, 7)
    page.context.set_offline(False)
    expect(page.locator("#responses")).to_have_text("7", timeout=PATIENCE)
    expect(page.locator("#offline")).to_be_hidden(timeout=PATIENCE)
    assert page.locator(".estimate").count() == 11

    world.revert(snapshot)
    expect(page.locator("h1")).to_have_text("Not Found", timeout=PATIENCE)
    assert page.evaluate("window.isSameLoad")


def test_hostile_text_stays_text_with_no_help_from_the_policy(serve, browser, command, tmp_path):
    url, file = serve(), tmp_path / "report.html"
    command.ok("results", HOSTILE, "--html", file, "--by", hostile.QUESTION_ID)
    page = browser.new_page(bypass_csp=True)

    def shown():
        assert page.evaluate("window.pwned") is None
        assert page.locator("img, i, u, main script").count() == 0
        assert not set("\x1b\x07\x9b\u202e") & set(page.content())
        return page.text_content("main")

    page.goto(url)
    assert hostile.MARKUP in shown()
    page.goto(f"{url}/surveys/{HOSTILE}?by={hostile.MARKUP}")
    assert "<script>" in shown()
    page.goto(f"{url}/surveys/{HOSTILE}")
    page.get_by_role("link", name=hostile.QUESTION_ID).click()
    page.wait_for_selector(".cross-table")
    for address in (page.url, file.as_uri()):
        page.goto(address)
        assert page.text_content("h1") == printable(hostile.TITLE)
        assert all(printable(option) in shown() for option in hostile.OPTIONS)
    page.close()


def test_the_report_is_the_page_in_one_file(serve, page, command, tmp_path):
    url, file = serve(), tmp_path / "report.html"
    command.ok("results", EXAMPLE, "--html", file)
    page.goto(file.as_uri())
    assert (page.fetched, page.complaints) == ([file.as_uri()], [])
    assert page.locator("script, a").count() == 0
    assert page.evaluate("getComputedStyle(document.querySelector('main')).display") == "flex"
    sections = page.locator("section, dl").all_inner_texts()
    page.goto(f"{url}/surveys/{EXAMPLE}")
    assert page.locator("section, dl").all_inner_texts() == sections
    assert requests.get(f"{url}/surveys/1/report.html", timeout=120).content == file.read_bytes()


def test_the_list_is_paged_newest_first(serve, page, monkeypatch):
    monkeypatch.setattr(page_routes, "_SURVEYS_A_PAGE", 2)
    page.goto(serve())
    assert page.locator("h2").count() == 2
    assert page.locator("h2").first.inner_text() == "Nobody came"
    page.get_by_role("link", name="Older").click()
    expect(page.locator("h2")).to_have_text(["The 1996 electorate"], timeout=PATIENCE)


def test_an_unchanged_page_isnt_sent_again(serve):
    url = serve()
    first = requests.get(url, timeout=120)
    assert "default-src 'none'" in first.headers["Content-Security-Policy"]
    again = requests.get(url, headers={"If-None-Match": first.headers["ETag"]}, timeout=120)
    assert (again.status_code, again.content) == (304, b"")
