"""The health questionnaire in Chromium: first download, proof, Send to handed in, and peak memory.

Linux only, because memory is read from /proc.
"""

import argparse
import contextlib
import itertools
import statistics
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, Page, Request, sync_playwright

import vdp_chain as vdp
from tools.system_packages import find_chromium
from vdp_chain.demo.hosting import DemoHost
from vdp_chain.proving.prover import usable_cores

_PASSPHRASE = "a benchmark's passphrase"  # noqa: S105 - its wallet lasts a minute
_MB = 10**6
_CHECKING_MS = 6000
#: Less than anyone needs to read a page of questions.
_READING_MS = 2500
#: What each of the worker's reports ends: see MILESTONES in browser/src/proving/prover.worker.ts.
_STAGES = ("start", "witness", "ABC and FFTs", "A", "B1", "B2", "C", "H", "verifying")
_HEAD_START_STAGES = _STAGES.index("H")
_NOTE_THE_TIMES = """window.times = {};
const post = Worker.prototype.postMessage;
Worker.prototype.postMessage = function (job) {
  if (job.inputs) {
    const marks = (times[job.isHeadStart ? "headStart" : "proof"] = [performance.now()]);
    this.addEventListener("message", ({ data }) => {
      if (data.number === job.number) marks.push(performance.now());
    });
  }
  post.call(this, job);
};
addEventListener("click", () => { times.pressed = performance.now(); }, true);
new MutationObserver(() => {
  if (/are handed in|were counted/.test(document.title)) times.handedIn ??= performance.now();
}).observe(document, { subtree: true, childList: true, characterData: true });"""


class _Run(NamedTuple):
    download_mb: float
    #: From nothing: the head start, and the stages of the proof that it leaves out.
    proof_seconds: float
    send_seconds: float
    tab_mb: float


_TARGETS = _Run(download_mb=15, proof_seconds=8, send_seconds=2, tab_mb=600)


def main() -> None:
    """Answer in a new browser for each run, and print the medians beside their targets."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    count = parser.parse_args().runs
    with (
        vdp.run_demo(example="health", respondents=1) as demo,
        vdp.serving_demo(demo) as host,
        sync_playwright() as playwright,
    ):
        runs = []
        for _ in range(count):
            with playwright.chromium.launch(executable_path=find_chromium()) as browser:
                runs.append(_run(browser, host))
                version = browser.version
            host.step()
    print(f"Chromium {version}, {usable_cores()} cores. Medians of {count}:")
    for name, target, found in zip(_Run._fields, _TARGETS, zip(*runs, strict=True), strict=True):
        spread = f"({min(found):.1f} to {max(found):.1f})"
        print(f"  {name}: {statistics.median(found):.1f} {spread}, for a target of {target}")


def _run(browser: Browser, host: DemoHost) -> _Run:
    page = browser.new_page(viewport={"width": 360, "height": 640}, is_mobile=True)
    page.set_default_timeout(120_000)
    page.add_init_script(_NOTE_THE_TIMES)
    download = _first_visit(page, host.link)

    # As on a later visit: the key comes from the cache.
    page.reload()
    page.get_by_label("Passphrase").fill(_PASSPHRASE)
    with _memory_samples(browser) as samples:
        _press(page, "Unlock")
        _press(page, "I agree")
        while not _answer_a_page(page):
            _press(page, "Next")
        # Only a busy machine has to wait here.
        while len(page.evaluate("times.headStart")) <= _HEAD_START_STAGES:
            page.wait_for_timeout(200)
        _press(page, "Next")
        page.get_by_role("heading", name="Check your answers").wait_for()
        page.wait_for_timeout(_CHECKING_MS)
        for button in ("Send", "Save the file", "I have it. Send"):
            _press(page, button)
        page.get_by_role("heading", name="your answers were counted").wait_for()

    times = page.evaluate("times")
    ahead, proof = (
        [(end - start) / 1000 for start, end in itertools.pairwise(times[job])]
        for job in ("headStart", "proof")
    )
    whole = sum(ahead) + sum(proof[_HEAD_START_STAGES:])
    sending = (times["handedIn"] - times["pressed"]) / 1000
    run = _Run(download / _MB, whole, sending, max(map(max, samples)) / _MB)
    for when, seconds in (("While the questions are read", ahead), ("On the checking page", proof)):
        stages = ", ".join(
            f"{name} {each:.2f}" for name, each in zip(_STAGES, seconds, strict=False)
        )
        print(f"{when}, {sum(seconds):.1f} s: {stages}.")
    print(
        f"First download {run.download_mb:.1f} MB. Send to handed in {sending:.1f} s. "
        f"Peak memory {run.tab_mb:.0f} MB in the tab, "
        f"{max(map(sum, samples)) / _MB:.0f} MB in all of Chromium."
    )
    return run


def _first_visit(page: Page, link: str) -> int:
    """Joins, and gives the bytes received until the key is in the cache."""
    finished: list[Request] = []
    page.on("requestfinished", lambda request: finished.append(request))
    page.goto(link)
    for field in page.get_by_label("passphrase"), page.get_by_label("again"):
        field.fill(_PASSPHRASE)
    _press(page, "Start")
    page.get_by_role("heading", name="Take part?").wait_for()
    while len(page.evaluate("caches.open('vdp-wallet').then(c => c.keys())")) < 2:
        page.wait_for_timeout(200)
    return sum(
        request.sizes()["responseBodySize"]
        for request in list(finished)
        if request.url.startswith("http")
    )


def _answer_a_page(page: Page) -> bool:
    """Gives each question its second option. Returns whether the page is the last."""
    page.wait_for_timeout(_READING_MS)
    for question in page.get_by_role("group").all():
        if question.get_by_role("combobox").count():
            question.get_by_role("combobox").select_option(index=2)
        else:
            question.locator("input").nth(1).check()
    _, number, _, total = page.locator("#part").inner_text().split()
    return number == total


def _press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


@contextlib.contextmanager
def _memory_samples(browser: Browser) -> Iterator[list[list[int]]]:
    """Sample the memory of each of the browser's processes, until the block ends."""
    found = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    samples: list[list[int]] = []
    stop = threading.Event()

    def watch() -> None:
        while not stop.wait(0.25):
            samples.append([_proportional_bytes(process["id"]) for process in found])

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield samples
    finally:
        stop.set()
        thread.join()


def _proportional_bytes(process: int) -> int:
    """Resident memory, with each shared page divided among the processes that share it."""
    try:
        lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
    except OSError:
        return 0
    return sum(1024 * int(line.split()[1]) for line in lines if line.startswith("Pss:"))


if __name__ == "__main__":
    main()
