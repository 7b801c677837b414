"""Each refusal has a message of its own, and costs no gas."""

import json

import pytest

import vdp_chain as vdp
from tests.support.world import ROSTER
from vdp_chain.chain.devnet import free_port
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.roster.reader import Person

pytestmark = pytest.mark.slow

FLAGS = ("--accept", "eligibility", "--min-crowd", 1, "--yes")


@pytest.fixture
def refusal(rewound, command):
    """Runs a command that must be refused in at most two plain lines, with nothing sent."""

    def check(code, words, *arguments, **variables):
        block = rewound.node.block().number
        outcome = command(*arguments, **variables)
        assert (outcome.status, outcome.out) == (1, "")
        message = outcome.err[outcome.err.index("Error: ") :]
        assert words in message
        assert len(message.splitlines()) <= 2
        assert command.refused(*arguments, **variables)["code"] == code
        assert rewound.node.block().number == block

    return check


@pytest.fixture
def cant_answer(refusal):
    def check(code, words, wallet, survey, flags=FLAGS, **variables):
        spent = wallet.budget()
        refusal(
            code,
            words,
            "wallet",
            "answer",
            survey,
            "--direct",
            *flags,
            VDP_HOME=wallet.home,
            **variables,
        )
        assert wallet.budget() == spent

    return check


@pytest.fixture(scope="module")
def answered(shared_world):
    """A survey with one place, and two wallets that have each written a response to it."""
    wallets = shared_world.enrol(2)
    survey, files = shared_world.open_survey(max_responses=1), []
    for wallet in wallets:
        files.append(wallet.home / "response.json")
        shared_world.answer(wallet, survey).save(files[-1])
    return survey, wallets, files


def test_a_second_answer_and_a_full_survey(answered, command, refusal, cant_answer):
    survey, wallets, files = answered
    command.ok("submit", files[0])
    cant_answer("already-answered", "already answered", wallets[0], survey)
    refusal("already-answered", "already answered", "submit", files[0])
    assert command.ok("verify", files[0])["counted"] is True
    cant_answer("survey-full", "is full", wallets[1], survey)
    refusal("survey-full", "is full", "submit", files[1])


def test_a_closed_survey(answered, rewound, refusal, cant_answer):
    survey, wallets, files = answered
    rewound.node.request("evm_increaseTime", 8 * 86_400)
    cant_answer("survey-closed", "closed on", wallets[0], survey)
    refusal("survey-closed", "closed on", "submit", files[0])


def test_an_unpublished_a_revoked_and_an_expired_credential(answered, rewound, cant_answer):
    late, revoked = rewound.enrol(2, publish=False)
    too_early = rewound.open_survey()
    rewound.issuer.revoke([revoked.person])
    rewound.publish()
    cant_answer("credential-unpublished", "wasn't yet published", late, too_early)
    cant_answer("credential-revoked", "was revoked", revoked, rewound.open_survey())
    rewound.pass_time((5 * 365 + 2) * 86_400)
    cant_answer("credential-expired", "expired on", late, rewound.open_survey())


def test_an_ineligible_holder_and_a_missing_value(answered, rewound, cant_answer):
    codes = ROSTER[0].codes
    minor, unknown = rewound.enrol(
        [Person("minor", (17, *codes[1:])), Person("unknown", (40, MISSING, *codes[2:]))]
    )
    survey = rewound.open_survey()
    cant_answer("ineligible", "whose age is at least 18", minor, survey)
    cant_answer("missing-value", '"votes_dole", which is missing', unknown, survey)


def test_nothing_is_spent_without_consent_and_confirmation(answered, rewound, cant_answer):
    wallet, survey = answered[1][0], rewound.open_survey()
    cant_answer("consent-needed", "--accept eligibility", wallet, survey, FLAGS[2:])
    cant_answer("not-confirmed", "--yes", wallet, survey, FLAGS[:4])
    cant_answer("unknown-survey", "no survey 99", wallet, 99)


def test_a_wrong_passphrase(answered, rewound, refusal, cant_answer):
    survey, wallets, files = answered
    cant_answer(
        "wrong-passphrase", "doesn't open the wallet", wallets[0], survey, VDP_PASSPHRASE="wrong"
    )
    cant_answer("no-passphrase", "VDP_PASSPHRASE", wallets[0], survey, VDP_PASSPHRASE=None)
    keystore = rewound.folder / "keystore.json"
    keystore.write_text(json.dumps(rewound.account.encrypt("right", iterations=2)))
    refusal(
        "wrong-passphrase", "doesn't open the keystore", "submit", files[0], "--account", keystore
    )
    refusal("invalid-key", "64 hex digits", "submit", files[0], VDP_PRIVATE_KEY="0x1234")
    refusal("insufficient-funds", "holds 0 ether", "submit", files[0], VDP_PRIVATE_KEY="11" * 32)


def test_damaged_files(answered, rewound, refusal, tmp_path):
    _, wallets, files = answered

    def halved(source, name):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(source.read_bytes()[: source.stat().st_size // 2])
        return tmp_path / name

    for verb in ("verify", "submit"):
        refusal("damaged-file", "is no response file", verb, halved(files[0], "response"))
    refusal(
        "damaged-file",
        "is no deployment file",
        "survey",
        "list",
        VDP_DEPLOYMENT=halved(rewound.deployment_path, "d"),
    )
    halved(wallets[0].home / "wallet/wallet.json", "wallet/wallet.json")
    refusal("damaged-file", "wallet.json is damaged", "wallet", "status", VDP_HOME=tmp_path)
    refusal(
        "wrong-file",
        "a credential is needed",
        "wallet",
        "import",
        files[0],
        VDP_HOME=wallets[0].home,
    )

    altered = json.loads(files[0].read_text())
    altered["proof"]["pi_a"][0] = "1"
    (tmp_path / "altered").write_text(json.dumps(altered))
    refusal("invalid-proof", "proof is invalid", "submit", tmp_path / "altered")
    refusal("invalid-proof", "Response 2", "submit", files[1], tmp_path / "altered")


def test_an_unreachable_node_whose_url_holds_a_key(answered, command, cant_answer):
    survey, wallets, _ = answered
    url = f"http://127.0.0.1:{free_port()}/v3/very-secret-key"
    cant_answer("node-unreachable", "vdp devnet", wallets[0], survey, VDP_RPC_URL=url)
    assert "secret" not in command("results", survey, "--rpc", url).err


def test_a_deployment_that_isnt_on_this_chain(answered, rewound, refusal, tmp_path):
    refusal("no-deployment", "vdp deploy", "survey", "list", VDP_DEPLOYMENT=tmp_path / "absent")
    rewound.deployment.model_copy(update={"chain_id": 1}).save(tmp_path / "other")
    refusal(
        "wrong-chain", "serves chain 31337", "survey", "list", VDP_DEPLOYMENT=tmp_path / "other"
    )
    with vdp.devnet() as restarted:
        refusal("no-contract", "forgets everything", "survey", "list", VDP_RPC_URL=restarted.url)


def test_only_the_surveyor_closes_and_only_a_credit_is_withdrawn(answered, refusal):
    refusal(
        "not-surveyor",
        "didn't open this survey",
        "survey",
        "close",
        answered[0],
        VDP_PRIVATE_KEY=None,
    )
    refusal("survey-open", "is open until", "survey", "refund", answered[0])
    refusal("no-credit", "has no credit", "withdraw")


@pytest.mark.parametrize(
    "arguments",
    [
        ("nonsense",),
        ("results",),
        ("results", "x"),
        ("results", 1, "--hom"),
        ("--home",),
        ("wallet", "answer", 1),
    ],
)
def test_wrong_usage_exits_with_2(command, arguments):
    outcome = command("--json", *arguments)
    assert (outcome.status, outcome.json["error"]["code"]) == (2, "usage")


def test_a_surveyors_text_cant_steer_the_terminal(answered, rewound, command):
    survey = rewound.open_survey(title="[red]\x1b[2J\nError: fake")
    for arguments in (("survey", "list"), ("survey", "show", survey), ("results", survey)):
        assert "[red]\\x1b[2J\\nError: fake" in command(*arguments).out
