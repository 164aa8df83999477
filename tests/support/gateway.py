"""Runs the real `chipmcp` command with a registry of its own, and small boards for it to reach."""

import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

from chipmcp_tools.program import serving
from support.wire import eventually

PROGRAMS = Path(__file__).parents[1] / "tools/gateway/programs"
NOTES = [sys.executable, str(PROGRAMS / "notes.py")]
CHIPMCP = [sys.executable, "-m", "chipmcp_tools"]
TOKEN = "s3cret-board-token"


def lamp(name, *token, port=None):
    return serving(PROGRAMS / "lamp.py", name, *token, port=port)


@contextlib.contextmanager
def shed(name, broker=None, *tags):
    with serving(
        PROGRAMS / "shed.py", name, broker.board_url(name) if broker else "", *tags
    ) as board:
        eventually(lambda: not broker or "connected" in board.console(), 30)
        yield board


def url_of(board):
    return f"http://127.0.0.1:{board.port}/mcp"


class User:
    """Someone at a terminal, whose files are all in one folder."""

    def __init__(self, folder):
        self.folder = folder
        kept = {key: value for key, value in os.environ.items() if not key.startswith("CHIPMCP_")}
        self.env = kept | {"CHIPMCP_CONFIG_DIR": str(folder / "config"), "TMPDIR": str(folder)}

    def run(self, *arguments, **options):
        options = {"text": True, "stdin": subprocess.DEVNULL, "env": self.env} | options
        command = [*CHIPMCP, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, timeout=120, **options)

    def output(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def complaint(self, *arguments):
        """The one line with which a command fails."""
        done = self.run(*arguments)
        assert done.returncode == 1 and len(done.stderr.splitlines()) == 1, done.stderr
        return done.stderr

    @contextlib.contextmanager
    def running(self, *arguments):
        """Yield the process, with `printed()` for all of its output so far."""
        path = self.folder / f"output-{len(list(self.folder.iterdir()))}"
        with path.open("w") as output:
            process = subprocess.Popen(
                [*CHIPMCP, *map(str, arguments)],
                env=self.env | {"PYTHONUNBUFFERED": "1"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.printed = path.read_text
        try:
            yield process
        finally:
            process.terminate()
            process.wait(30)

    @contextlib.contextmanager
    def http_gateway(self, *arguments):
        with self.running("gateway", "--http", 0, *arguments) as process:
            ready = eventually(lambda: re.search(r"ready at .*:(\d+)/", process.printed()), 60)
            process.port = int(ready[1])
            yield process
        assert "Traceback" not in process.printed(), process.printed()
