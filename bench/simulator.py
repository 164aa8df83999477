"""Starts the shipped firmware with the real `chipmcp sim`."""

import contextlib
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.running import await_text
from chipmcp_tools.program import Running, free_port


@contextlib.contextmanager
def simulator(
    token: str, *options: str, wired: bool, toml: str = "format = 1\n"
) -> Iterator[Running]:
    """The default board, with every output wired, or else the project that `toml` describes."""
    port = free_port()
    with tempfile.TemporaryDirectory() as place, open(Path(place, "console"), "wb") as console:
        folder = Path(place)
        (project := folder / "project").mkdir()
        if not wired:
            (project / "device.toml").write_text(toml)
        command = [sys.executable, "-m", "chipmcp_tools", "sim", *options, f"--token={token}"]
        command += [f"--port={port}", f"--project={project}", f"--state={folder / 'board'}"]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=console, stderr=console
        ) as process:
            try:
                running = Running(process, port, folder)
                await_text(running, folder / "console", "ready at")
                yield running
            finally:
                process.send_signal(signal.SIGINT)
