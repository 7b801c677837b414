"""A questionnaire in Chromium: first download, proofs, Send to handed in, and peak memory.

It answers the health questionnaire, public and sealed, and 192 sealed five-point scales, which take
four parts. Linux only, because memory is read from /proc.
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

from benchmarks.served_survey import SURVEYS, served_survey
from tools.system_packages import find_chromium
from vdp_chain.proving.prover import usable_cores

_PASSPHRASE = "a benchmark's passphrase"  # noqa: S105 - its wallet lasts a minute
_MB = 10**6
#: The pauses are shorter than anyone needs to read the consent, a page of questions, or their answers.
_CONSENT_SECONDS, _PAGE_SECONDS, _CHECKING_SECONDS = 5, 2.5, 6
#: What each of the worker's reports ends: see MILESTONES in browser/src/proving/prover.worker.ts.
_STAGES = ("start", "witness", "ABC and FFTs", "A", "B1", "B2", "C", "H", "verifying")
_HEAD_START_STAGES = _STAGES.index("H")
_NOTE_THE_TIMES = """window.times = { jobs: [] };
const post = Worker.prototype.postMessage;
Worker.prototype.postMessage = function (job) {
  if (job.inputs) {
    const marks = [performance.now()];
    times.jobs.push({ part: job.part, isHeadStart: job.isHeadStart, marks });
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
    #: One part from nothing: its head start, and the stages of its proof that the head start leaves out.
    proof_seconds: float
    #: The last part's proof, which starts when the checking page appears.
    last_proof_seconds: float
    send_seconds: float
    tab_mb: float


_PUBLIC_TARGETS = {"download_mb": 15, "proof_seconds": 8, "send_seconds": 2, "tab_mb": 600}
_SEALED_TARGETS = {"download_mb": 16, "send_seconds": 2, "tab_mb": 600}


def main() -> None:
    """Answer in a new browser for each run, and print the medians beside their targets."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--survey", choices=SURVEYS, action="append", help="By default, each.")
    parser.add_argument("--checking-seconds", type=float, default=_CHECKING_SECONDS)
    given = parser.parse_args()
    print(
        f"It pauses for {_CONSENT_SECONDS} s on the consent, {_PAGE_SECONDS} s on each page of up to "
        f"eight questions, and {given.checking_seconds} s on the checking page."
    )
    for name in given.survey or SURVEYS:
        file, runs = SURVEYS[name](), []
        with served_survey(file, given.runs) as links, sync_playwright() as playwright:
            for link in links:
                with playwright.chromium.launch(executable_path=find_chromium()) as browser:
                    runs.append(_run(browser, link, given.checking_seconds))
                    version = browser.version
        print(f"{name}: Chromium {version}, {usable_cores()} cores. Medians of {given.runs}:")
        targets = _SEALED_TARGETS if file.sealed else _PUBLIC_TARGETS
        for field, found in zip(_Run._fields, zip(*runs, strict=True), strict=True):
            spread = f"({min(found):.1f} to {max(found):.1f})"
            target = f", for a target of {targets[field]}" if field in targets else ""
            print(f"  {field}: {statistics.median(found):.1f} {spread}{target}")


def _run(browser: Browser, link: str, checking_seconds: float) -> _Run:
    page = browser.new_page(viewport={"width": 360, "height": 640}, is_mobile=True)
    page.set_default_timeout(120_000)
    page.add_init_script(_NOTE_THE_TIMES)
    download = _first_visit(page, link)

    # As on a later visit: the key comes from the cache.
    page.reload()
    page.get_by_label("Passphrase").fill(_PASSPHRASE)
    with _memory_samples(browser) as samples:
        _press(page, "Unlock")
        _read(page, "Take part?", _CONSENT_SECONDS)
        _press(page, "I agree")
        while not _answer_a_page(page):
            _press(page, "Next")
        _press(page, "Next")
        _read(page, "Check your answers", checking_seconds)
        for button in ("Send", "Save the file", "I have it. Send"):
            _press(page, button)
        page.get_by_role("heading", name="your answers were counted").wait_for()

    times = page.evaluate("times")
    jobs = [
        (job["part"], job["isHeadStart"], _seconds_between(job["marks"])) for job in times["jobs"]
    ]
    for part, is_head_start, seconds in jobs:
        shown = seconds[:_HEAD_START_STAGES] if is_head_start else seconds
        stages = ", ".join(f"{x} {y:.2f}" for x, y in zip(_STAGES, shown, strict=False))
        kind = "head start" if is_head_start else "proof"
        print(f"Part {part + 1}'s {kind}, {sum(seconds):.1f} s: {stages}.")
    proofs = [seconds for _, is_head_start, seconds in jobs if not is_head_start]
    whole = sum(jobs[0][2]) + sum(proofs[0][_HEAD_START_STAGES:])
    sending = (times["handedIn"] - times["pressed"]) / 1000
    run = _Run(download / _MB, whole, sum(proofs[-1]), sending, max(map(max, samples)) / _MB)
    print(
        f"First download {run.download_mb:.1f} MB. Send to handed in {sending:.1f} s. "
        f"Peak memory {run.tab_mb:.0f} MB in the tab, "
        f"{max(map(sum, samples)) / _MB:.0f} MB in all of Chromium."
    )
    return run


def _seconds_between(marks: list[float]) -> list[float]:
    return [(end - start) / 1000 for start, end in itertools.pairwise(marks)]


def _read(page: Page, heading: str, seconds: float) -> None:
    page.get_by_role("heading", name=heading).wait_for()
    page.wait_for_timeout(1000 * seconds)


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
    page.wait_for_timeout(1000 * _PAGE_SECONDS)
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
