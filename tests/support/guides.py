"""Runs the commands of a page in docs/, a section at a time, as its reader would."""

import contextlib
import json
import re
import shlex
import subprocess

from tests.support.command import Command
from tools.node_tools import ROOT

DOCS = ROOT / "docs"


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


class Reader:
    """`stand_ins` replace the page's example hosts and placeholders. Questions get a yes."""

    def __init__(self, page, folder, stand_ins, **variables):
        self.text = (DOCS / page).read_text(encoding="utf-8")
        self.folder, self.stand_ins = folder, stand_ins
        self.command = Command(**{"VDP_HOME": folder / "home"} | variables)
        self._servers = []
        sections = (part.partition("\n")[::2] for part in re.split(r"(?m)^##? ", self.text))
        self._commands = {
            title: "".join(blocks(body, "sh")).splitlines() for title, body in sections
        }
        #: The sections whose commands haven't run.
        self.unread = {title for title, lines in self._commands.items() if lines}
        folder.mkdir(exist_ok=True)

    def follow(self, *titles, typing=""):
        """All that the sections' commands printed."""
        self.unread -= set(titles)
        with contextlib.chdir(self.folder):
            return "".join(
                self._run(line, typing) for title in titles for line in self._commands[title]
            )

    def localised(self, text):
        if self.stand_ins:
            pattern = "|".join(map(re.escape, self.stand_ins))
            text = re.sub(pattern, lambda found: str(self.stand_ins[found[0]]), text)
        assert set(re.findall(r"https?://([^/:\s\"]+)", text)) <= {"127.0.0.1"}, text
        return text

    def stop_servers(self):
        while self._servers:
            with self._servers.pop() as server:
                server.terminate()

    def _run(self, line, typing):
        line = self.localised(line)
        program, *words = shlex.split(line)
        if program == "export":
            self.command.variables.update(word.split("=", 1) for word in words)
            return ""
        if program != "vdp":
            environment = self.command.environment(no_proxy="127.0.0.1")
            return subprocess.check_output(["sh", "-c", line], env=environment, text=True)
        if words[0] == "serve":
            self._servers.append(self.command.spawn(*words, "--yes", "--json", stderr=None))
            return json.loads(self._servers[-1].stdout.readline())["url"]

        arguments, target = (words[:-2], words[-1]) if ">" in words else (words, None)
        outcome = self.command(*arguments, "--yes", stdin=typing)
        assert outcome.status == 0, (line, outcome)
        if target:
            (self.folder / target).write_text(outcome.out)
        return outcome.out
