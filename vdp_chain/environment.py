"""What child processes inherit."""

import os


def environment_without_secrets() -> dict[str, str]:
    """This process's environment less vdp's own settings, which hold keys and passphrases."""
    return {name: value for name, value in os.environ.items() if not name.startswith("VDP_")}
