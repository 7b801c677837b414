"""A person with a phone: Chromium at that size, driven by what is on its screen."""

import contextlib
import functools
import os
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.postgresql import required
from tools.node_tools import ROOT
from tools.system_packages import find_chromium

SCREEN = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
AXE = ROOT / "browser/node_modules/axe-core/axe.min.js"

# The limit only keeps a broken test from hanging.
_PATIENCE_MS = 120_000
_ON_VIOLATION = "addEventListener('securitypolicyviolation', e => reportError(Error(e.blockedURI)))"


@contextlib.contextmanager
def running_chromium():
    program = required(find_chromium(), "Chromium")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextlib.contextmanager
def static_host(folder):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Phone:
    """One tab. With WALLET_SCREENSHOTS naming a folder, it saves each screen that it sees there."""

    def __init__(self, context, faults):
        self.context, self.faults = context, faults
        self.page = context.new_page()
        self.page.set_default_timeout(_PATIENCE_MS)
        self.page.add_init_script(_ON_VIOLATION)
        self.page.on("pageerror", lambda error: faults.append(error.message))
        self.requests = []
        self.page.on("request", self.requests.append)

    def second_tab(self):
        return Phone(self.context, self.faults)

    def sees(self, title, *texts):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(title)
        for text in texts:
            expect(self.page.get_by_role("main")).to_contain_text(text)
        if folder := os.environ.get("WALLET_SCREENSHOTS"):
            name = re.sub(r"\W+", "-", title.lower()).strip("-")
            self.page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)

    def is_accessible(self):
        """By axe's rules, which include WCAG's on contrast, names and roles; and it fits the width."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(required(AXE if AXE.exists() else None, "axe-core").read_text())
        found = self.page.evaluate("axe.run({preload: false})")["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
        assert self.page.evaluate("document.documentElement.scrollWidth") <= 390

    def is_refused(self, code):
        expect(self.page.get_by_role("alert")).to_have_attribute("data-code", code)

    def press(self, name):
        role = self.page.get_by_role
        role("button", name=name, exact=True).or_(role("link", name=name, exact=True)).click()

    def fill(self, label, text):
        self.page.get_by_label(label, exact=True).fill(str(text))

    def go(self, fragment):
        self.page.evaluate("fragment => location.hash = fragment", fragment)

    def download(self, button, path):
        with self.page.expect_download() as started:
            self.press(button)
        started.value.save_as(path)
        return path

    def create_wallet(self, passphrase):
        self.press("Get started")
        self.fill("Passphrase", passphrase)
        self.fill("The same again", passphrase)
        self.press("Create my wallet")

    def unlock(self, passphrase):
        self.fill("Passphrase", passphrase)
        self.press("Unlock")

    def restore(self, path, passphrase):
        self.page.get_by_label("Backup file").set_input_files(path)
        self.fill("Its passphrase", passphrase)
        self.press("Restore")

    def card(self, survey):
        return self.page.locator(f"[data-survey='{survey}']")

    def is_barred_from(self, survey, code):
        expect(self.card(survey).locator("[data-code]")).to_have_attribute("data-code", code)

    def reach_consent(self, survey):
        """Through the screens of a survey like the example, up to the last."""
        self.card(survey).get_by_role("link").click()
        for button in ("Continue", "Continue", "I agree to show this"):
            self.press(button)
