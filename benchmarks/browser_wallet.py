"""The browser wallet in Chromium: first download, time from consent to proof, and peak memory.

Linux only, because memory is read from /proc.
"""

import argparse
import contextlib
import statistics
import threading
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, Page, Request, sync_playwright

import vdp_chain as vdp
from tools.system_packages import find_chromium
from vdp_chain.demo.hosting import DemoHost
from vdp_chain.proving.prover import usable_cores

_PASSPHRASE = "a benchmark's passphrase"  # noqa: S105 - its wallet lasts a minute
_MB = 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    with (
        vdp.run_demo(respondents=1) as demo,
        vdp.serving_demo(demo) as host,
        sync_playwright() as playwright,
    ):
        seconds = []
        for _ in range(runs):
            with playwright.chromium.launch(executable_path=find_chromium()) as browser:
                seconds.append(_run(browser, host))
                version = browser.version
    print(f"Median {statistics.median(seconds):.1f} s, Chromium {version}, {usable_cores()} cores.")


def _run(browser: Browser, host: DemoHost) -> float:
    page = browser.new_page(viewport={"width": 390, "height": 844}, is_mobile=True)
    page.set_default_timeout(120_000)
    finished: list[Request] = []
    page.on("requestfinished", lambda request: finished.append(request))

    page.goto(host.link)
    _press(page, "Get started")
    for field in page.locator("input").all():
        field.fill(_PASSPHRASE)
    _press(page, "Create my wallet")
    _press(page, "See your surveys")
    guest = host.step()
    if guest is None:
        raise RuntimeError("the browser didn't enrol")
    page.locator(f"[data-survey='{guest.survey}'] a").click()
    while not page.evaluate("caches.open('vdp-wallet').then(c => c.keys())")[1:]:
        page.wait_for_timeout(200)
    download = sum(
        request.sizes()["responseBodySize"]
        for request in list(finished)
        if request.url.startswith("http")
    )

    # As on a later visit: a new page, and the key from the cache.
    page.reload()
    page.get_by_label("Passphrase").fill(_PASSPHRASE)
    for button in ("Unlock", "Continue", "Continue", "I agree to show this"):
        _press(page, button)
    # Less than anyone needs to read four screens.
    page.wait_for_timeout(3000)

    before = _processes(browser)
    with _memory_samples(before) as samples:
        _press(page, "Send my answers")
        page.get_by_role("heading", name="your answers were counted").wait_for()
    cpu = sum(_processes(browser).values()) - sum(before.values())
    seconds: float = page.evaluate("performance.getEntriesByType('measure')[0].duration") / 1000
    whole, tab = max(map(sum, samples)), max(map(max, samples))
    print(
        f"First download {download / _MB:.1f} MB. Consent to proof {seconds:.1f} s, with {cpu:.1f} s "
        f"of CPU until it was counted. Peak memory {tab / _MB:.0f} MB in the tab, "
        f"{whole / _MB:.0f} MB in all of Chromium."
    )
    return seconds


def _press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


def _processes(browser: Browser) -> dict[int, float]:
    """Each of the browser's processes, with the CPU seconds that it has used."""
    found = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return {process["id"]: process["cpuTime"] for process in found}


@contextlib.contextmanager
def _memory_samples(processes: dict[int, float]) -> Iterator[list[list[int]]]:
    samples: list[list[int]] = []
    stop = threading.Event()

    def watch() -> None:
        while not stop.wait(0.25):
            samples.append([_proportional_bytes(process) for process in processes])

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
