"""A PostgreSQL server of the tests' own, on a free port."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tools.system_packages import find_postgresql
from vdp_chain.chain.devnet import HOST, free_port


def required(program, name):
    """The program, if it was found. Without it a test is skipped, except in CI."""
    if program is None:
        if os.environ.get("CI"):
            pytest.fail(f"{name} isn't installed, and CI never skips")
        pytest.skip(f"{name.upper()} ISN'T INSTALLED, so this wasn't tested")
    return program


class Server:
    def __init__(self, port):
        self._base = f"postgresql://vdp@{HOST}:{port}"
        self._names = itertools.count()

    def new_database(self):
        name = f"test_{next(self._names)}"
        with psycopg.connect(f"{self._base}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self._base}/{name}"


@contextlib.contextmanager
def running_postgresql():
    programs = required(find_postgresql(), "PostgreSQL")
    # The server refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", folder / "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, stdout=subprocess.DEVNULL, check=True)

        run(
            "initdb", "--username=vdp", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"
        )
        options = f"-p {port} -c listen_addresses={HOST} -c unix_socket_directories=''"
        # Tests kill its clients but never the server, so nothing has to reach the disk.
        options += " -c fsync=off -c full_page_writes=off -c autovacuum=off"
        run("pg_ctl", "start", "--wait", "--log", folder / "log", "-o", options)
        try:
            yield Server(port)
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
