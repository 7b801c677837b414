"""The flags that every command takes, before or after its name."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import platformdirs

from vdp_chain.errors import VdpError

COMMON_FLAGS_HELP = """Every command also takes:

\b
  --home DIR          where this party keeps its state [VDP_HOME]
  --rpc URL           the node [VDP_RPC_URL; default http://127.0.0.1:8545]
  --deployment FILE   [VDP_DEPLOYMENT; default deployment.json]
  --account FILE      keystore of the paying account [or VDP_PRIVATE_KEY]
  --database URL      for the index and the relayer [VDP_DATABASE_URL]
  --prover COMMAND    an external prover [VDP_PROVER]
  --allow-dev-key     use the development key on a public chain
  --json              print one JSON document
  --yes               confirm without asking

Passphrases come from a prompt, or from VDP_PASSPHRASE."""


class UsageError(VdpError):
    def __init__(self, message: str) -> None:
        super().__init__("usage", message)


@dataclass(frozen=True, repr=False)
class Settings:
    home: Path
    rpc: str
    deployment: Path
    account: Path | None
    database: str | None
    prover: str | None
    allow_dev_key: bool
    json: bool
    yes: bool


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.")


def split_settings(arguments: list[str]) -> tuple[Settings, list[str]]:
    """The settings, and the arguments that are left for the command."""

    def variable(name: str, default: str | None = None) -> str | None:
        return os.environ.get(name) or default

    def path(text: str) -> Path:
        return Path(text).expanduser()

    parser = _Parser(add_help=False, allow_abbrev=False)
    home = platformdirs.user_data_dir("vdp-chain", appauthor=False)
    parser.add_argument("--home", type=path, default=variable("VDP_HOME", home))
    parser.add_argument("--rpc", default=variable("VDP_RPC_URL", "http://127.0.0.1:8545"))
    parser.add_argument(
        "--deployment", type=path, default=variable("VDP_DEPLOYMENT", "deployment.json")
    )
    parser.add_argument("--account", type=path)
    parser.add_argument("--database", default=variable("VDP_DATABASE_URL"))
    parser.add_argument("--prover", default=variable("VDP_PROVER"))
    parser.add_argument("--allow-dev-key", action="store_true")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--yes", "-y", action="store_true")

    end = arguments.index("--") if "--" in arguments else len(arguments)
    found, rest = parser.parse_known_args(arguments[:end])
    return Settings(**vars(found)), rest + arguments[end:]
