"""Finds the programs that some tests need. As root on Debian, installs those that are missing."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path


def find_postgresql() -> Path | None:
    """The folder with the server's programs, which Debian keeps off the PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].resolve().parent if found else None


def find_chromium() -> Path | None:
    """Find a Chromium, and prefer the headless shell, which opens a page in half the time."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return next(map(Path, filter(None, map(shutil.which, names))), None)


def find_systemd() -> Path | None:
    """Find `systemd-analyze`, which only checks the operator's unit and starts nothing."""
    return next(map(Path, filter(None, [shutil.which("systemd-analyze")])), None)


PACKAGES: dict[str, Callable[[], Path | None]] = {
    "postgresql": find_postgresql,
    "chromium-headless-shell": find_chromium,
    "systemd": find_systemd,
}


def main() -> int:
    """Install what is missing if that is allowed. Warn of the rest, and fail for it in CI."""
    missing = [package for package, find in PACKAGES.items() if find() is None]
    apt = shutil.which("apt-get")
    if missing and apt and os.geteuid() == 0:
        print(f"Installing {' and '.join(missing)}.", flush=True)
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for step in (["update"], ["install", "--yes", "--no-install-recommends", *missing]):
            subprocess.run(
                [apt, "-qq", *step], env=environment, stdout=subprocess.DEVNULL, check=True
            )
        missing = [package for package in missing if PACKAGES[package]() is None]
    for package in missing:
        print(f"WARNING: {package} isn't installed, so the tests that need it will be SKIPPED.")
    return 1 if missing and os.environ.get("CI") else 0


if __name__ == "__main__":
    sys.exit(main())
