"""Builds the board, then boots it again after every reset until the user stops it."""

import asyncio
import contextlib
import dataclasses
import os
import re
import signal
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from chipmcp.base.memory import BUDGETS
from chipmcp_tools import toolchain
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.options import file_errors
from chipmcp_tools.sim import controls, devices, identity, overflows, project, rom, routes, watch
from chipmcp_tools.sim.board import Board
from chipmcp_tools.sim.display import Display, introduction
from chipmcp_tools.sim.flash import Folder, Image
from chipmcp_tools.sim.run import Run
from chipmcp_tools.sim.serial_port import SerialPort
from chipmcp_tools.sim.settings import Settings
from chipmcp_tools.sim.standins.ssd1306 import Ssd1306

STATS_SECONDS = 20
WIDER_WORDS = 1.5  # a program takes this much more heap with 64-bit words than on a chip


def simulate(settings: Settings) -> None:
    os.umask(0o077)  # the board's files hold secrets, whichever process writes them
    if settings.port:
        routes.require_free(settings.port)
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chipmcp-")))
        with file_errors():
            log = settings.events and stack.enter_context(settings.events.open("w"))
            simulator = Simulator(settings, scratch, log)
        asyncio.run(simulator.run())


class Simulator:
    def __init__(self, settings: Settings, scratch: Path, log: TextIO | None) -> None:
        self._settings, self._code = settings, scratch / "onchip"
        self._display = Display(log)
        self._port: SerialPort | None = None
        self._run: Run | None = None
        self._stopping = asyncio.Event()
        self._introduced = self._muted = False
        if settings.runtime == "micropython":
            self._prepare_micropython()

        self._asked_heap = settings.heap
        self._saved: project.Build | None = None  # waits for the program to shut down
        folder = settings.state or scratch / "board"
        build = project.build(settings)
        self._flash = Image(settings.flash) if settings.flash else Folder(folder)
        self._board = self._new_board(build.chip)
        self._install(build)

    def _new_board(self, chip: str) -> Board:
        heap = self._asked_heap or int(BUDGETS[chip] * WIDER_WORDS)
        self._settings = settings = dataclasses.replace(self._settings, heap=heap)
        # A tool that resets a board reopens the port afterwards, and needs time to do it.
        join_seconds = 1.0 if settings.serial else 0.0
        return Board(chip, settings.runtime, join_seconds, self._display.event)

    def _install(self, build: project.Build) -> None:
        """Wire the board up for the project, and put its files on the flash."""
        board, settings, self._config = self._board, self._settings, build.config
        board.i2c = {key: chip for key, chip in board.i2c.items() if type(chip) is not Ssd1306}
        if not build.config:
            board.i2c[project.SCREEN_ADDRESS] = Ssd1306(board, None)
        elif screen := build.config["pins"]["screen"]:
            board.i2c[screen["address"]] = Ssd1306(board, (screen["sda"], screen["scl"]))
        devices.attach(board, build.parts)
        self._flash.install(build.files)
        _make_private(self._flash)
        lasting = settings.state or settings.flash
        board.unique_id = (
            identity.kept(self._flash) if lasting else identity.derived(settings.project)
        )
        names = project.pin_names(build.config) if build.config else {}
        self._controls = controls.Controls(board, self._flash, names)
        self._display.pin_names = {pin: name for name, pin in names.items()}

    def _prepare_micropython(self) -> None:
        try:
            toolchain.micropython()
        except UserError as error:
            raise UserError(f"{error} Or do without it: --runtime cpython.") from error
        rom.build(self._code)

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                loop.add_signal_handler(number, self._stop)
        for line in self._settings.controls:
            self._controls.obey(line)
        lines: asyncio.Queue[str] = asyncio.Queue()
        _read_terminal(lambda line: loop.call_soon_threadsafe(lines.put_nowait, line))
        helpers = [asyncio.create_task(self._obey(lines))]
        self._display.say(self._heading())
        if self._settings.runtime == "cpython":
            self._board.record("heap_unwatched", reason="CPython's heap has no cap")
        elif not overflows.allocator():
            reason = "that takes conda-forge's MicroPython for Linux on x86-64"
            self._board.record("heap_unwatched", reason=reason)
        if self._settings.serial:
            self._port = SerialPort(lambda count: self._board.record("overflow", dropped=count))
            helpers.append(asyncio.create_task(self._port.run()))
            self._display.say(f"Serial port: {self._port.path}")
        if self._settings.watch:
            helpers.append(asyncio.create_task(self._watch()))
        try:
            while not self._stopping.is_set():
                if self._saved:
                    self._restart(self._saved)
                await self._boot()
        finally:
            self._stopping.set()

    async def _watch(self) -> None:
        settings = self._settings
        try:
            async for files in watch.saves(settings.project, settings.state, self._stopping):
                await self._rebuild(files)
        except OSError as error:
            self._display.say(f"Saving a file will not restart the board: {error}")

    async def _rebuild(self, files: list[str]) -> None:
        try:
            with file_errors():
                self._saved = await asyncio.to_thread(project.build, self._settings)
        except UserError as error:
            self._board.record("saved", files=files, error=str(error))
            return
        self._board.record("saved", files=files, error=None)
        assert self._run
        self._run.stop()

    def _restart(self, build: project.Build) -> None:
        """As a deploy does. What the user has set stays, unless the chip is another."""
        self._saved = None
        self._board.reset("saved")
        if build.chip != self._board.chip.id:
            devices.attach(self._board, [])
            self._board = self._new_board(build.chip)
            self._display.say(self._heading())
        self._install(build)

    def _heading(self) -> str:
        runtime = "CPython"
        if self._settings.runtime == "micropython":
            heap = self._settings.heap // 1024
            runtime = f"MicroPython {toolchain.MICROPYTHON_VERSION} with a {heap}k heap"
        name = self._board.chip.name
        return f"Simulating an {name} on {runtime}. Type help for the controls, Ctrl-C to stop."

    async def _boot(self) -> None:
        soft = self._board.reset_cause == "soft"
        raw = bool(self._run and self._run.in_raw_repl)
        self._muted = False
        if self._port:
            self._port.send(b"MPY: soft reboot\n" if soft else _boot_noise(self._board))
        self._board.record("boot", cause=self._board.reset_cause)
        self._run = Run(self._settings, self._board, self._flash, self._port, self._code)
        self._board.on_reset = self._run.on_reset
        await self._run.finish(raw, self._on_output)
        self._display.end_console()
        if self._run.was_reset or self._stopping.is_set() or self._saved:
            return
        if not self._port:
            raise UserError("the device's program has stopped. Its last words are above.")
        await asyncio.sleep(1)
        self._board.reset("hard")  # as a chip does after a panic

    def _on_output(self, output: bytes) -> None:
        if self._port:
            self._port.send(output)
            if self._muted:  # a tool's traffic is no use to a reader
                return
            output, banner, _ = output.partition(b"raw REPL; CTRL-B to exit")
            self._muted = bool(banner)
        ready = re.search(rb"ready at (http\S+)", self._display.console(output))
        if ready and self._config and not self._introduced:
            self._introduced = True
            self._display.say(
                introduction(ready[1].decode(), bool(self._settings.token), self._config)
            )

    def _stop(self) -> None:
        self._stopping.set()
        if self._run:
            self._run.stop()

    async def _obey(self, lines: asyncio.Queue[str]) -> None:
        while True:
            line, error = (await lines.get()).strip(), None
            try:
                if line.lower() in ("help", "?"):
                    self._display.say(controls.HELP)
                elif line.lower() == "stats":
                    await self._stats()
                elif (words := line.lower().split())[:1] == ["skip"] and len(words) in (2, 3):
                    await self._board.clock.skip(*words[1:])
                elif line:
                    self._controls.obey(line)
            except UserError as refusal:
                error = str(refusal)
            self._board.record("control", line=line, error=error)

    async def _stats(self) -> None:
        assert self._run
        try:
            figures = await asyncio.wait_for(self._run.probe(), STATS_SECONDS)
        except TimeoutError:
            raise UserError("the device did not answer.") from None
        writes = self._flash.writes if isinstance(self._flash, Image) else None
        self._board.record("stats", **figures, flash_writes=writes)


def _make_private(flash: Folder | Image) -> None:
    """Files that were there before keep their mode when they are written again."""
    if isinstance(flash, Image):
        flash.path.chmod(0o600)
        return
    for path in (*flash.path.glob("secrets.json"), *flash.path.glob("*/secrets.json")):
        path.chmod(0o600)


def _boot_noise(board: Board) -> bytes:
    """A chip's boot loader talks first, and its first bytes are seldom text."""
    return b"\xfe\x00\xf8\nrst: %b\n" % board.reset_cause.encode()


def _read_terminal(on_line: Callable[[str], object]) -> None:
    def read() -> None:
        pending = b""
        with contextlib.suppress(OSError, RuntimeError):  # no terminal, or the loop has closed
            while typed := os.read(0, 4096):
                *lines, pending = (pending + typed).split(b"\n")
                for line in lines:
                    on_line(line.decode("utf-8-sig", errors="replace"))

    signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # or `make run &` would be suspended
    threading.Thread(target=read, daemon=True).start()
