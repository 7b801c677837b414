"""Screenshots of the health example's page, with all 2,000 people's answers.

python -m tools.health_page [--out FOLDER] [--serve]

It makes no proofs, which would take over an hour. The noise is drawn with the survey's own
mechanisms, and contracts/test/QuestionnaireFlood.sol records the answers on a local chain. From
there on, the index, the estimates and the page are the real ones.
"""

import argparse
import base64
import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

import vdp_chain as vdp
from tools.flooding import FloodedSurvey, unproved
from tools.node_tools import BUILD, ROOT
from tools.system_packages import find_chromium
from vdp_chain.demo.inputs import Inputs
from vdp_chain.privacy.simulation import noisy_answers
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS
from vdp_chain.protocol.questions.slot import REPORTED_SLOTS
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.protocol.values import SECONDS_A_DAY
from vdp_chain.surveyor.planning.simulation import sift, true_buckets

PICTURE = ROOT / "docs/images/report.png"

_SEED = 1
_BATCH = 100
_FIELDWORK_SECONDS = 9 * SECONDS_A_DAY
_FINALITY_BLOCKS = 65
_WIDTHS = {"phone": 390, "desktop": 1200}
_VIEWS = {"": "", "-by-education": "?by=education"}
_PICTURE_HEIGHT = 1180


def simulated_answers(survey: Survey, inputs: Inputs) -> list[bytes]:
    """For each person, a noisy answer in every slot."""
    said = {person.id: answers for person, answers in inputs.people.items()}
    people, _ = sift(
        list(inputs.people), said, inputs.schema, survey.asked.ranges, survey.questions
    )
    generator = np.random.default_rng(_SEED)
    table = np.zeros((len(people), QUESTION_SLOTS + REPORTED_SLOTS), np.uint8)
    for question in survey.questions:
        truths = np.array([true_buckets(question, each) for each in people]).T
        for (slot, mechanism), column in zip(question.slots.items(), truths, strict=True):
            table[:, slot] = noisy_answers(mechanism, column, generator)
    return [row.tobytes() for row in table]


@contextlib.contextmanager
def served_health_survey() -> Iterator[str]:
    """Gives the server's URL."""
    inputs = Inputs.read("health", None, None, None, None)
    with tempfile.TemporaryDirectory() as name, vdp.devnet() as devnet:
        survey = FloodedSurvey(devnet.url, inputs.survey, inputs.schema, len(inputs.people))
        chain, node = survey.chain, survey.chain.node
        answers = simulated_answers(chain.survey(survey.ID).survey, inputs)
        responses = [unproved(*each) for each in enumerate(answers)]
        for start in range(0, len(responses), _BATCH):
            node.request("evm_increaseTime", _FIELDWORK_SECONDS * _BATCH // len(responses))
            survey.record(responses[start : start + _BATCH])
        node.request("anvil_mine", hex(_FINALITY_BLOCKS))

        with contextlib.closing(vdp.Index.in_home(name, chain)) as index:
            index.catch_up()
            with vdp.serving(vdp.Services(chain, index)) as server:
                yield server.url


def save_whole_pages(browser: Browser, page_url: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for device, width in _WIDTHS.items():
        page = browser.new_page(viewport={"width": width, "height": 800})
        for view, query in _VIEWS.items():
            page.goto(page_url + query)
            page.screenshot(path=folder / f"{device}{view}.png", full_page=True)


def save_picture(browser: Browser, page_url: str) -> None:
    """The first section of self-reported questions on a desktop, beside the top on a phone."""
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=BUILD / "pages", help="for the whole pages")
    parser.add_argument("--serve", action="store_true", help="serve the page, and save nothing")
    arguments = parser.parse_args()
    with served_health_survey() as url:
        page_url = f"{url}/surveys/{FloodedSurvey.ID}"
        if arguments.serve:
            input(f"Serving {page_url} until you press Enter. ")
            return
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=find_chromium())
            save_whole_pages(browser, page_url, arguments.out)
            save_picture(browser, page_url)
    print(f"Wrote {PICTURE.relative_to(ROOT)}, and the whole pages in {arguments.out}.")


if __name__ == "__main__":
    main()
