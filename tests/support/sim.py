"""Starts the real `chipmcp sim`, and shows tests its console and its hardware."""

import contextlib
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from mpremote.transport_serial import SerialTransport

from chipmcp_tools.sim import identity
from chipmcp_tools.sim.flash import Image, read_files
from chipmcp_tools.sim.project import default_pins
from chipmcp_tools.sim.testing import PATIENCE, READY, SimulatedBoard
from support.wire import Wire

__all__ = ["C3_HEAP", "PATIENCE", "PINS", "READY", "Repl", "repl", "serial_board", "simulator"]

# For projects that a plain ESP32 cannot hold. An ESP32-C3 can, but has other pins.
C3_HEAP = "188k"
PINS = default_pins("esp32")


class Sim(SimulatedBoard):
    """The board that users' tests get, and its flash and serial port besides."""

    def __init__(self, tmp_path, project, options, state, flash, before, overflows):
        self.flash = flash
        self.folder = None if flash else state or tmp_path / "board"
        options = [*options, *(["--flash", flash] if flash else ["--state", self.folder])]
        options += [f"--do={line}" for line in before]
        super().__init__(project, *options, overflows=overflows)

    def wire(self, path="/mcp_server", token=None):
        return Wire(self.port, path, token)

    def files(self):
        files = Image(self.flash).files() if self.flash else read_files(self.folder)
        return {name: content for name, content in files.items() if name != identity.FILE}

    def stats(self):
        self.control("stats")
        figures = self.last("stats")
        return {name: figures[name] for name in ("heap", "free", "sockets", "flash_writes")}

    @property
    def serial(self):
        return self.until(lambda: re.search(r"Serial port: (\S+)\n", self.console()))[1]

    def mpremote(self, *arguments, check=True):
        command = [sys.executable, "-m", "mpremote", "connect", self.serial, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert not (check and done.returncode), done.stdout + done.stderr + self.console()
        return done.stdout


@contextlib.contextmanager
def simulator(
    tmp_path,
    toml=None,
    app=None,
    *,
    token=None,
    heap=None,
    overflows=False,
    runtime="micropython",
    chip=None,
    state=None,
    flash=None,
    files=None,
    before=(),
    options=(),
    ready=True,
):
    """The firmware, with the project whose device.toml, app.py and other files are given."""
    project = Path(tempfile.mkdtemp(prefix="project-", dir=tmp_path))
    for name, text in ({"device.toml": toml, "app.py": app} | (files or {})).items():
        if text is not None:
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    options = [*options, "--runtime", runtime] + ["--heap", heap] * bool(heap)
    options += [f"--token={token}"] * bool(token) + [f"--chip={chip}"] * bool(chip)
    with Sim(tmp_path, project, options, state, flash, before, overflows) as sim:
        if ready:
            sim.wait_ready()
        yield sim


@contextlib.contextmanager
def serial_board(
    tmp_path,
    *,
    state=None,
    flash=None,
    chip="esp32",
    heap=None,
    overflows=False,
    before=(),
    options=(),
):
    """A board on the serial port `sim.serial`, blank unless `state` or `flash` has files."""
    options = [*options, "--serial", "--chip", chip] + ["--heap", heap] * bool(heap)
    with Sim(tmp_path, ".", options, state, flash, before, overflows) as sim:
        sim.wait_event("boot")
        yield sim


class Repl:
    """mpremote's raw REPL on a serial board, kept open between commands."""

    def __init__(self, sim):
        self.sim = sim
        self.transport = SerialTransport(sim.serial)
        self.transport.enter_raw_repl()

    def exec(self, code):
        self.transport.exec(textwrap.dedent(code))

    def eval(self, expression):
        return self.transport.eval(f"({expression})")

    def error(self, code):
        """The last line of the traceback."""
        return self.transport.exec_raw(code)[1].decode().strip().rpartition("\n")[2]

    def close(self):
        self.transport.close()


@contextlib.contextmanager
def repl(tmp_path, **options):
    with serial_board(tmp_path, **options) as sim, contextlib.closing(Repl(sim)) as board:
        yield board
