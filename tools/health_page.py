"""Makes the README's picture: the health example's page, with all 2,000 people's answers.

It makes no proofs, which would take over an hour. The noise is drawn with the survey's own
mechanisms, and contracts/test/QuestionnaireFlood.sol records the answers on a local chain. From
there on, the index, the estimates and the page are the real ones.
"""

import base64
import contextlib
import tempfile
from collections.abc import Iterator

import numpy as np
from playwright.sync_api import Browser, sync_playwright

import vdp_chain as vdp
from benchmarks.health_polls import HEALTH_FILE, HEALTH_SCHEMA, HealthPolls
from tools.flooding import FloodedSurvey, unproved
from tools.node_tools import ROOT
from tools.system_packages import find_chromium
from vdp_chain.protocol.encoding.codec import CODEC_2
from vdp_chain.protocol.values import SECONDS_A_DAY

PICTURE = ROOT / "docs/images/report.png"

_SEED = 1
_BATCH = 100
_FIELDWORK_SECONDS = 9 * SECONDS_A_DAY
_FINALITY_BLOCKS = 65
_WIDTHS = {"phone": 390, "desktop": 1200}
_PICTURE_HEIGHT = 1180


def simulated_answers() -> list[bytes]:
    """Draw a noisy answer in every slot, for each person."""
    polls = HealthPolls()
    column = polls.poll(polls.everyone, np.random.default_rng(_SEED)).require_rows()
    table = np.zeros((len(polls.everyone), CODEC_2.answer_slots), np.uint8)
    for slot in polls.survey.slots:
        table[:, slot] = column(slot)
    return [row.tobytes() for row in table]


@contextlib.contextmanager
def served_health_survey() -> Iterator[str]:
    """Serve the example's finished survey on a local chain, and give the server's URL."""
    responses = [unproved(*each) for each in enumerate(simulated_answers())]
    with tempfile.TemporaryDirectory() as name, vdp.devnet() as devnet:
        survey = FloodedSurvey(devnet.url, HEALTH_FILE, HEALTH_SCHEMA, len(responses))
        chain, node = survey.chain, survey.chain.node
        for start in range(0, len(responses), _BATCH):
            node.request("evm_increaseTime", _FIELDWORK_SECONDS * _BATCH // len(responses))
            survey.record(responses[start : start + _BATCH])
        node.request("anvil_mine", hex(_FINALITY_BLOCKS))

        with contextlib.closing(vdp.Index.in_home(name, chain)) as index:
            index.catch_up()
            with vdp.serving(vdp.Services(chain, index)) as server:
                yield server.url


def save_picture(browser: Browser, page_url: str) -> None:
    """Save the page's top on a phone, beside its first self-reported section on a desktop."""
    images = []
    for device, place in (("desktop", "#section-2"), ("phone", "")):
        page = browser.new_page(viewport={"width": _WIDTHS[device], "height": _PICTURE_HEIGHT})
        page.goto(page_url + place)
        source = f"data:image/png;base64,{base64.b64encode(page.screenshot()).decode()}"
        images.append(f'<img src="{source}" style="border: 1px solid #aab; border-radius: 12px">')
    page = browser.new_page()
    layout = "display: flex; gap: 20px; width: max-content; padding: 4px"
    page.set_content(f'<div style="{layout}">{"".join(reversed(images))}</div>')
    page.locator("div").screenshot(path=PICTURE, omit_background=True)


def main() -> None:
    """Rewrite the picture in docs/images."""
    with served_health_survey() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        save_picture(browser, f"{url}/surveys/{FloodedSurvey.ID}")
    print(f"Wrote {PICTURE.relative_to(ROOT)}.")


if __name__ == "__main__":
    main()
