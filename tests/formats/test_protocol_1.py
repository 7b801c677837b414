"""Protocol 1 as it was released: its files, and a survey on the chain that the release left."""

import contextlib
import dataclasses
from pathlib import Path

import pytest

import vdp_chain as vdp
from tests.formats.samples import PASSPHRASE, SAMPLES, written
from tests.support.checks import refused
from tests.support.world import CONSENTS, REWARD
from vdp_chain.artifacts import v1 as released
from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.proving.circuits import CIRCUIT_1
from vdp_chain.storage.vault import GeneratedPassphrase

PINS = [each for each in vars(released).values() if isinstance(each, Pinned)]
UNANSWERED = 3


def test_every_released_file_is_pinned_and_unchanged():
    folder = Path(released.__file__).parent
    shipped = {path for path in folder.rglob("*.*") if path.suffix not in {".py", ".pyc"}}
    assert {pin.checked_path() for pin in PINS} == shipped
    assert released.DEVELOPMENT_KEY.sha256 == written("deployment.json")["key_hash"]
    assert vdp.read_key(released.DEVELOPMENT_KEY.path).circuit == CIRCUIT_1


@pytest.mark.parametrize("content", [None, released.SURVEYS.read().replace(b"60", b"61", 1)])
def test_a_file_that_isnt_the_released_one_is_never_used(tmp_path, content):
    pin = dataclasses.replace(released.SURVEYS, path=tmp_path / "Surveys.json")
    if content:
        pin.path.write_bytes(content)
    with refused("damaged-file", "isn't the released file"):
        pin.read()


def test_a_fresh_answer_is_relayed_and_passes_the_whole_audit(chain, tmp_path, prover):
    chain.check_code()
    wallet = vdp.Wallet(tmp_path, GeneratedPassphrase(), prover=prover)
    wallet.restore(SAMPLES / "backup.json", PASSPHRASE)
    review = wallet.review(chain, UNANSWERED, min_crowd=2)
    # The released wallet answered this survey too, and its response was never counted.
    theirs = written("wallet-decrypted.json")["ledger"][2]
    assert (review.obstacle, review.answered) == (None, False)
    assert float(review.cost) == pytest.approx(sum(float(c["epsilon"]) for c in theirs["charges"]))

    account, policy = vdp.development_account(chain.node), vdp.RelayPolicy(wait=0)
    with (
        contextlib.closing(vdp.Relayer.in_home(tmp_path, chain, account, policy)) as relayer,
        contextlib.closing(vdp.Index.in_home(tmp_path, chain)) as index,
        vdp.serving(vdp.Services(chain, index, relayer=relayer)) as server,
    ):
        response = wallet.answer(chain, review, accept=CONSENTS, min_crowd=2)
        vdp.RelayerClient(server.url, chain).send(response)
        assert wallet.confirm(chain, UNANSWERED, seconds=120).state == "counted"
    assert chain.node.balance(response.recipient) == REWARD

    # It is the release's response in all but the blinding, so released programs can read it.
    ours = response.to_json()
    assert ours["proof"] != theirs["response"]["proof"]
    assert ours == {
        "format": "vdp-response",
        "version": 1,
        **theirs["response"],
        "proof": ours["proof"],
    }

    for survey, responses in ((1, 2), (2, 1), (UNANSWERED, 1)):
        audit = vdp.audit_survey(chain, survey)
        assert (audit.responses, len(audit.checks)) == (responses, 9)
        assert [check for check in audit.checks if not check.ok] == []
