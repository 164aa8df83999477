"""Reads the manual's pages, and does what their code blocks say, as a reader would.

| Block | The reader |
| Code whose first line is `# FILE` | saves it as that file |
| TOML whose first line is `# In FILE` | sets that key in the file |
| `diff` | makes that change to app.py |
| `console` | runs each `$ command`, types each `sim> control`, and expects the lines after it |

In what is expected, `...` stands for any text. Lines with no command are the simulator's.
"""

import contextlib
import multiprocessing
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

from chipmcp_tools import cli
from chipmcp_tools.sim.testing import PATIENCE, SimulatedBoard
from support.sim import serial_board

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]

# Most of a command's time goes on importing the MCP SDK, so each is forked from a process that has.
_COMMANDS = multiprocessing.get_context("forkserver")
_COMMANDS.set_forkserver_preload([__name__, "chipmcp_tools.gateway.terminal"])


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def blocks(page, *languages):
    fences = [token for token in tokens(page) if token.type == "fence"]
    return [(each.info, each.content) for each in fences if not languages or each.info in languages]


def steps(console):
    """Each prompt, with what is typed at it and what is shown in return."""
    text = "\n" + console.replace("\\\n", "")
    shown, *pieces = re.split(r"\n(\$|sim>) (.*)", text)
    return [("", "", shown), *zip(pieces[::3], pieces[1::3], pieces[2::3])]


def shows(output, expected):
    pattern = ".*".join(re.escape(piece.strip()) for piece in expected.split("..."))
    return re.search(pattern, output, re.DOTALL)


def _chipmcp(arguments, folder, environment, output):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with open(output, "w") as file:
        for stream in sys.stdout, sys.stderr:
            os.dup2(file.fileno(), stream.fileno())
    sys.stdout.reconfigure(line_buffering=True)
    sys.argv = ["chipmcp", *arguments]
    cli.main()


class Reader(contextlib.ExitStack):
    """Works in the project `folder`. `swaps` replaces the manual's addresses with real ones."""

    def __init__(self, folder):
        super().__init__()
        folder.mkdir()
        self.folder, self.swaps = folder, {}
        self.board = None
        self._running = self.enter_context(contextlib.ExitStack())
        self._environment = {k: v for k, v in os.environ.items() if "CHIPMCP_" not in k} | {
            "CHIPMCP_CONFIG_DIR": str(folder.with_name("settings")),
            "CHIPMCP_WIFI_SSID": "Home",
            "CHIPMCP_WIFI_PASSWORD": "correct horse",
            "CHIPMCP_TRIAL": "0",
        }

    def follow(self, name):
        for language, text in blocks(ROOT / name):
            if language == "console":
                for step in steps(text):
                    self._take(*step)
            elif language == "diff":
                self._change(*re.fullmatch(r"-(.*)\n\+(.*)\n", text).groups())
            elif language != "sh":  # those need root or a package index
                self._save(self._swapped(text))

    def _swapped(self, text):
        for written, real in self.swaps.items():
            text = text.replace(written, real)
        return text

    def _save(self, text):
        is_one_key, name = re.match(r"# (In )?(\S+)\n", text).groups()
        file = self.folder / name
        if is_one_key:
            key = re.search(r"(?m)^\w+ =", text)[0]
            text += re.sub(rf"(?m)^{key}.*", "", file.read_text())
        file.write_text(text)

    def _change(self, old, new):
        app = self.folder / "app.py"
        app.write_text(app.read_text().replace(old, new))
        self.board.wait_ready()

    def _take(self, prompt, line, expected):
        if prompt == "$":
            output = self._run(*shlex.split(self._swapped(line)))
            assert shows(output, self._swapped(expected)), f"$ {line}\n{output}"
        elif prompt or expected.strip():
            before = len(self.board.console()) if prompt else 0
            if prompt:
                self.board.control(line)
            self.board.until(lambda: shows(self.board.console()[before:], expected))

    def _run(self, program, *arguments):
        if program == "pytest":
            command = [sys.executable, "-m", program, *arguments]
            return subprocess.run(command, cwd=self.folder, capture_output=True, text=True).stdout
        assert program == "chipmcp"
        if arguments == ("sim",):
            self._use(SimulatedBoard(self.folder, "--watch"))
            self.board.wait_ready()
            return self.board.console()
        if arguments == ("flash",):  # a simulated board has MicroPython, so only the deploy is left
            wiring = ["--project", self.folder]
            self._use(serial_board(self.folder.parent, chip="esp32s3", options=wiring))
            arguments = ("deploy", "--port", self.board.serial, "--url", self.board.url)
        return self._command(arguments)

    def _use(self, board):
        self._running.close()
        self.board = self._running.enter_context(board)
        self.swaps["8080"] = str(self.board.port)

    def _command(self, arguments):
        output = self.folder.with_name("output")
        job = (arguments, self.folder, self._environment, output)
        process = _COMMANDS.Process(target=_chipmcp, args=job)
        process.start()
        try:
            process.join(3 * PATIENCE)
        finally:
            process.kill()
        return output.read_text()
