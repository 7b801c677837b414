"""The commands under "Check this result", run by a shell in an empty folder, on a real proof."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
import requests

import vdp_chain as vdp
from tests.support.phone import running_chromium
from vdp_chain.protocol.identity.link import deployment_path

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(shared_world, tmp_path_factory):
    (wallet,) = shared_world.enrol()
    shared_world.submit(shared_world.answer(wallet, shared_world.open_survey()))
    home = tmp_path_factory.mktemp("server")
    with contextlib.closing(vdp.Index.in_home(home, shared_world.chain)) as index:
        index.catch_up()
        with vdp.serving(vdp.Services(shared_world.chain, index)) as running:
            yield running.url


@pytest.fixture(scope="module")
def browser():
    with running_chromium() as running:
        yield running


@pytest.fixture
def follow(shared_world, tmp_path):
    """Does as a page says, with no home and no settings. Gives what the audit printed."""
    (folder := tmp_path / "empty").mkdir()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])

    def run(page, *, with_figures):
        assert list(folder.iterdir()) == []
        script = page.inner_text("#audit").replace("YOUR_NODE_URL", shared_world.url)
        if with_figures:
            with page.expect_download() as started:
                page.get_by_role("link", name="save these figures").click()
            started.value.save_as(folder / started.value.suggested_filename)
            script += " " + page.inner_text("#against")
        environment = {"PATH": path, "HOME": str(tmp_path / "reader")}
        done = subprocess.run(
            ["sh", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Survey 1, with 1 response" in done.stdout
        assert done.stdout.endswith("Survey 1 passes every check.\n")
        return done.stdout

    return run


def test_the_servers_command_with_no_script(server, browser, follow):
    page = browser.new_page(java_script_enabled=False)
    page.goto(f"{server}/surveys/1?by=party")
    assert f"vdp audit 1 --deployment {server} --server {server} " in page.inner_text("#audit")
    follow(page, with_figures=False)


def test_a_deployments_own_page_checks_its_figures(shared_world, server, browser, follow):
    site = server + deployment_path(shared_world.deployment.surveys)
    for has_script in (False, True):
        page = browser.new_page(java_script_enabled=has_script)
        page.goto(f"{site}/surveys/1?by=party&population=500")
        assert page.locator(".site").all_inner_texts() == [site, site]
    assert "takes its word for the population" in follow(page, with_figures=True)


def test_a_report_needs_no_server(server, browser, follow, command, shared_world, tmp_path):
    command.ok("results", 1, "--on-chain", "--html", tmp_path / "report.html")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert "http" not in page.inner_text("#audit")
    assert "The file agrees with the 1 response" in follow(page, with_figures=True)


def test_behind_a_proxy_the_command_names_the_address_in_the_browser(server, browser):
    page, inside = browser.new_page(), requests.get(f"{server}/surveys/1", timeout=120).text
    page.route("**/*", lambda route: route.fulfill(body=inside, content_type="text/html"))
    page.goto(f"{server}/polls/surveys/1")
    assert page.locator(".site").all_inner_texts() == [f"{server}/polls"] * 2
    page.goto(f"{server}/$(word)/surveys/1")
    assert page.locator(".site").all_inner_texts() == [server] * 2
