"""Real processes that start at once, for tests that kill one again and again.

A new interpreter spends two seconds on imports. These are forked from one that has done only that.
"""

import multiprocessing
import os
import sys
import threading
from multiprocessing.connection import wait

#: A program that does what the `vdp` command does.
VDP = "from vdp_chain.cli.main import main; main()"

_PATIENCE_SECONDS = 120
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["vdp_chain.cli.main", "vdp_chain.web.server", "psycopg"])


class Forked:
    """Runs `python -c program arguments`, and is killed when its `with` block ends."""

    def __init__(self, program, *arguments, environment):
        self._reader, writer = _context.Pipe(duplex=False)
        self._process = _context.Process(
            target=_run, args=(program, list(map(str, arguments)), environment, writer)
        )
        with writer:
            self._process.start()
        self._lock = threading.Lock()
        self.stdout = os.fdopen(self._reader.fileno(), closefd=False)
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.poll() is None:
            self.kill()
            self.wait()
        self._reader.close()

    def poll(self):
        """Give the exit status as `subprocess.Popen` does: None while the process runs."""
        # The status arrives once, through a pipe, so two threads must not both try to read it.
        with self._lock:
            return self._process.exitcode

    def wait(self):
        wait([self._process.sentinel], _PATIENCE_SECONDS)
        assert self.poll() is not None, "it never ended"
        return self.poll()


def _run(program, arguments, environment, output):
    os.environ.clear()
    os.environ.update(environment)
    sys.stdout = os.fdopen(output.fileno(), "w", closefd=False)
    sys.argv = ["-c", *arguments]
    exec(program, {"__name__": "__main__"})
