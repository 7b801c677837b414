"""What vdp takes from the machine, and what its child processes inherit."""

import os
from pathlib import Path

import platformdirs


def default_home() -> Path:
    """Give the folder for a party's files when none is named, in the system's place for user data."""
    return platformdirs.user_data_path("vdp-chain", appauthor=False)


def environment_without_secrets() -> dict[str, str]:
    """Give this process's environment less vdp's own settings, which hold keys and passphrases."""
    return {name: value for name, value in os.environ.items() if not name.startswith("VDP_")}
