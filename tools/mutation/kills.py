"""The mutants that a run has killed, kept in a file so that another run can go on from there."""

import argparse
from pathlib import Path


class Kills:
    """The kills so far, starting with those in the file at `path` if there is one."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        lines = path.read_text(encoding="utf-8").splitlines() if path and path.exists() else []
        #: The test that killed each, by the mutant's name.
        self.killers = dict(line.split("\t") for line in lines)

    def add(self, mutant: str, test: str) -> None:
        """Note which test killed a mutant, and append that to the file."""
        self.killers[mutant] = test
        if self._path:
            with self._path.open("a", encoding="utf-8") as file:
                print(mutant, test, sep="\t", file=file)


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    """Add --list and --resume, which both mutation runs take."""
    parser.add_argument("--list", action="store_true", help="name the mutants, and try none")
    parser.add_argument(
        "--resume", type=Path, metavar="FILE", help="note kills here, and skip those already noted"
    )
