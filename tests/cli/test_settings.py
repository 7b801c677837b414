"""Flags, variables and the config file."""

import pytest

from tests.support.command import Command
from tests.support.world import PASSPHRASE

KEY = "k3yThatMustStaySecret"
SET_A_BUDGET = ("wallet", "budget", "--set", 3)


@pytest.fixture
def vdp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(VDP_PASSPHRASE=PASSPHRASE, XDG_DATA_HOME=tmp_path / "data")


@pytest.fixture
def config(tmp_path):
    (tmp_path / "etc").mkdir()
    return tmp_path / "etc/vdp.toml"


def homes_used(folder):
    return [str(path.parents[1].relative_to(folder)) for path in folder.rglob("wallet.json")]


@pytest.mark.parametrize("place", range(5))
@pytest.mark.parametrize("flags", [("--home", "flag", "-y"), ("--home=flag",)])
def test_a_flag_goes_anywhere_and_beats_the_variable(vdp, tmp_path, place, flags):
    words = ["wallet", "budget", "--set=3", "--json"]
    assert vdp(*words[:place], *flags, *words[place:], VDP_HOME="variable").json["budget"] == 3
    assert homes_used(tmp_path) == ["flag"]


@pytest.mark.parametrize(
    ("flags", "variable", "used"),
    [
        ((), None, "etc/file"),
        ((), "", "etc/file"),
        ((), "variable", "variable"),
        (("--home", "flag"), None, "flag"),
    ],
)
def test_the_file_comes_last_and_its_paths_start_beside_it(
    vdp, config, tmp_path, flags, variable, used
):
    config.write_text('home = "file"')
    vdp.ok(*flags, "--config", config, *SET_A_BUDGET, VDP_HOME=variable)
    assert homes_used(tmp_path) == [used]


def test_the_file_holds_any_setting(vdp, config, shared_world):
    config.write_text(
        f"""version = 1
        home = "home"
        rpc = "{shared_world.url}"
        deployment = "{shared_world.deployment_path}"
        account = "absent.json"
        database = "sqlite:///{config.parent}/shared.db"
        prover = "rapidsnark"
        allow-dev-key = true
        json = true
        yes = true""",
        encoding="utf-8-sig",
    )
    assert vdp("index", VDP_CONFIG=config).json["surveys"] == 0
    assert (config.parent / "shared.db").exists()
    assert vdp("survey", "shew", VDP_CONFIG=config).json["error"]["code"] == "usage"

    close = ("survey", "close", 1, "--config", config)
    assert "etc/absent.json" in vdp.refused(*close)["message"]
    paying = shared_world.account.key.hex()
    assert vdp.refused(*close, VDP_PRIVATE_KEY=paying)["code"] == "unknown-survey"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('deploiment = "d.json"', 'Did you mean "deployment"'),
        (f'passphrase = "{KEY}"', "passphrase is no key that belongs there"),
        ('yes = "no"', "yes: input should be a valid boolean"),
        (f"rpc = https://node.example.org/{KEY}", "isn't valid TOML"),
    ],
)
def test_a_faulty_file_is_refused_without_being_quoted(vdp, config, tmp_path, text, cause):
    config.write_text(text)
    error = vdp.refused(*SET_A_BUDGET, "--config", config)
    assert (error["code"], cause in error["message"]) == ("invalid-config", True)
    assert KEY not in error["message"]
    assert homes_used(tmp_path) == []


def test_help_lists_the_settings_and_no_variables_value(vdp):
    for words in ((), ("--home", "h"), ("issuer", "--help"), ("issuer", "status", "--help")):
        shown = vdp(*words, VDP_RPC_URL=f"https://node.example.org/{KEY}")
        assert (shown.status, "--config" in shown.out, KEY in shown.out) == (0, True, False)
