"""What vdp takes from the machine, and what its child processes inherit."""

import os
from pathlib import Path

import platformdirs


def default_home() -> Path:
    return platformdirs.user_data_path("vdp-chain", appauthor=False)


def environment_without_secrets() -> dict[str, str]:
    """This process's environment less vdp's own settings, which hold keys and passphrases."""
    return {name: value for name, value in os.environ.items() if not name.startswith("VDP_")}
