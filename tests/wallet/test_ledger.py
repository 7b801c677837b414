from decimal import Decimal

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.offline import asking
from tests.support.questions import unpack_answers
from tests.support.surveys import VOTE, open_asking, spent
from tests.support.world import PASSPHRASE, new_address
from vdp_chain.privacy.mechanisms import TWO_COINS
from vdp_chain.wallet.records.store import WalletStore

pytestmark = pytest.mark.slow

LN_3 = TWO_COINS.epsilon


def test_charges_add_up_to_the_budget_and_sending_again_is_free(rewound, wallet):
    first, second, third = (open_asking(rewound, VOTE) for _ in range(3))
    wallet.set_budget(total=2 * LN_3)
    response = rewound.answer(wallet, first)
    rewound.answer(wallet, second)
    assert spent(vdp.Wallet(wallet.home, PASSPHRASE)) == 2 * LN_3
    with refused("over-budget", "you have spent"):
        rewound.answer(wallet, third)

    assert rewound.answer(wallet, first) == response
    rerouted = rewound.answer(wallet, first, relayer=new_address())
    assert rerouted.relayer != response.relayer
    assert (rerouted.answer_words[0], rerouted.nullifier) == (
        response.answer_words[0],
        response.nullifier,
    )
    assert wallet.confirm(rewound.chain, first).state == "waiting"
    rewound.submit(rerouted)
    assert wallet.confirm(rewound.chain, first).state == "counted"
    assert spent(wallet) == 2 * LN_3


def test_a_repeated_same_answer_question_is_free(rewound, wallet):
    age = asking("age", epsilon=1, repeat="same-answer")
    first = rewound.answer(wallet, open_asking(rewound, age, VOTE))
    before = spent(wallet)
    again = rewound.answer(wallet, open_asking(rewound, VOTE, age))
    assert spent(wallet) - before == LN_3
    assert unpack_answers(first.answer_words[0])[0] == unpack_answers(again.answer_words[0])[1]
    # Any change to the word draws new noise.
    altered = open_asking(rewound, age | {"max": 126})
    assert wallet.review(rewound.chain, altered).cost == pytest.approx(1, abs=1e-4)


def test_no_proof_leaves_unless_its_charge_is_stored(rewound, wallet, command, monkeypatch):
    def full_disk(*_):
        raise vdp.VdpError("unwritable-file", "No space left on device.")

    monkeypatch.setattr(WalletStore, "write", full_disk)
    survey, out = open_asking(rewound, VOTE), wallet.home / "response.json"
    error = command.refused("wallet", "answer", survey, "--out", out, "--min-crowd", 1, "--yes")
    assert (error["code"], out.exists()) == ("unwritable-file", False)


def test_a_failed_proof_costs_nothing(rewound, wallet):
    broken = vdp.Wallet(wallet.home, PASSPHRASE, prover=vdp.Prover(command="false"))
    with refused("prover-failed"):
        rewound.answer(broken, open_asking(rewound, VOTE))
    assert spent(wallet) == 0


def test_two_processes_cannot_overspend(rewound, wallet, command, tmp_path):
    wallet.set_budget(total=Decimal(2))
    surveys = [open_asking(rewound, VOTE) for _ in range(2)]
    # Both are held until each has seen that the budget would cover its own answer.
    with WalletStore(wallet.home, PASSPHRASE).locked():
        answer = ("wallet", "answer", "--min-crowd", 1, "--yes", "--json")
        racers = [command.spawn(*answer, n, "--out", tmp_path / f"{n}.json") for n in surveys]
        for racer in racers:
            assert any("of the 2.0000 left" in line for line in racer.stderr)
    outputs = [racer.communicate(timeout=300)[0] for racer in racers]
    assert sorted(racer.returncode for racer in racers) == [0, 1]
    assert sum('"over-budget"' in output for output in outputs) == 1
    assert (len(list(tmp_path.glob("*.json"))), spent(wallet)) == (1, LN_3)


def test_the_noisy_answer_is_not_shown(rewound, wallet, command, tmp_path):
    survey, out = open_asking(rewound, asking("age", epsilon=1)), tmp_path / "response.json"
    answered = command.ok("wallet", "answer", survey, "--out", out, "--min-crowd", 1, "--yes")
    assert set(answered) == {
        *("survey", "nullifier", "recipient", "status", "out"),
        *("epsilon", "reported_epsilon", "sealed_epsilon"),
    }
    response = vdp.Response.load(out)
    shown = [command("wallet", *each, "--json").out for each in (["review", survey], ["status"])]
    assert str(response.public_signals[1]) not in "".join([*shown, repr(response)])
