"""One run of the device's program, from a reset to the next."""

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from chipmcp_tools.sim import overflows, rom, routes
from chipmcp_tools.sim.board import Board
from chipmcp_tools.sim.flash import BLOCK, Folder, Image, PowerCut
from chipmcp_tools.sim.idle import wait_until_idle
from chipmcp_tools.sim.remote import Namespace, Remote
from chipmcp_tools.sim.serial_port import CTRL_C, SerialPort
from chipmcp_tools.sim.settings import Settings
from chipmcp_tools.sim.standins import machine, neopixel, network, sensors, system, timers
from chipmcp_tools.sim.standins.access_point import ADDRESS as ACCESS_POINT
from chipmcp_tools.sim.standins.base import Module
from chipmcp_tools.sim.standins.clock import Ntptime

MODULES = {
    "machine": machine.Machine,
    "neopixel": Module,  # the device adds the class
    "network": network.Network,
    "socket": routes.SocketModule,
    "ntptime": Ntptime,
    "dht": sensors.Dht,
    "onewire": sensors.OneWireModule,
    "ds18x20": sensors.Ds18x20,
}
RING_AGAIN_SECONDS = 0.005
THREAD_TURN_SECONDS = 0.05
SHUTDOWN_SECONDS = 5
PROBE = object()


class Run:
    """Starts the process and serves its calls. The public methods below `finish` are the calls
    that the device makes on `link.board`."""

    def __init__(
        self,
        settings: Settings,
        board: Board,
        flash: Folder | Image,
        port: SerialPort | None,
        code: Path,
    ) -> None:
        self._settings, self._board, self._flash = settings, board, flash
        self._port, self._code = port, code
        self._remote = Remote(self, board)
        self._forwarding = routes.Forwarding(settings.port)
        self._process: asyncio.subprocess.Process | None = None
        self._tasks: list[asyncio.Task] = []
        self._bell, self._bell_far = socket.socketpair()
        self._bell.setblocking(False)
        self._bell_number = self._bell_far.fileno()
        self._threads_turn_until = 0.0
        self._probes: list[asyncio.Future] = []
        self._started = self._interruptible = False
        self._quiet = self._stopping = self._killed = False
        self.clock = board.clock
        self.was_reset = False
        self.in_raw_repl = False

    def on_reset(self, cause: str) -> None:
        self.was_reset = True
        self.kill()
        if self._port:
            self._port.reset(soft=cause == "soft")

    def kill(self) -> None:
        self._killed = True
        for task in self._tasks:
            task.cancel()
        if self._process and self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                # Not Process.kill(), which can reap the child behind asyncio's back.
                os.kill(self._process.pid, signal.SIGKILL)

    def stop(self) -> None:
        """Let the program shut down, as Ctrl-C on its console would."""
        if self._stopping:  # make passes on a signal that its whole group got too
            return
        if not self._interruptible:
            self.kill()
        self._stopping = True
        self._tasks.append(asyncio.create_task(self.press_ctrl_c()))
        asyncio.get_running_loop().call_later(SHUTDOWN_SECONDS, self.kill)

    async def press_ctrl_c(self) -> None:
        self._quiet = True  # an interrupt's handler would swallow the KeyboardInterrupt
        if self._process:
            await wait_until_idle(self._process.pid, lambda: self._remote.calls)
        self._ring(CTRL_C)
        await asyncio.sleep(0.02)
        self._quiet = False

    def probe(self) -> asyncio.Future:
        """Ask the device for its heap and sockets."""
        self._probes.append(asyncio.get_running_loop().create_future())
        self._board.interrupts.append(PROBE)
        self._board.interrupted.set()
        return self._probes[-1]

    async def finish(self, raw: bool, on_output: Callable[[bytes], None]) -> None:
        """Run until the program ends or the board is reset."""
        near, far = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=near, limit=1 << 22)
        with far, self._bell_far:
            self._process = await self._spawn(raw, far.fileno(), self._bell_far.fileno())
        self._tasks = [
            asyncio.create_task(self._remote.serve(reader, writer)),
            asyncio.create_task(self._ring_until_answered()),
        ]
        if self._killed:
            self.kill()
        assert self._process.stdout
        loop = asyncio.get_running_loop()
        with self._bell, contextlib.closing(writer):
            loop.add_reader(self._bell, self._read_overflows)
            while output := await self._process.stdout.read(1 << 16):
                on_output(self._forwarding.correct(output))
            await self._process.wait()
            self._read_overflows()
            loop.remove_reader(self._bell)
            for task in self._tasks:
                task.cancel()

    async def _spawn(self, raw: bool, *pipes: int) -> asyncio.subprocess.Process:
        numbers = list(map(str, pipes))
        folder = self._code
        if self._settings.runtime == "cpython":
            folder = self._flash.path
            module = "chipmcp_tools.sim.oncpython"
            command = [sys.executable, "-uBm", module, *numbers, str(self._settings.heap)]
        else:
            command = rom.command(self._settings.heap, raw, numbers)
        return await asyncio.create_subprocess_exec(
            *self._settings.under,
            *command,
            cwd=folder,
            env=os.environ | {"MICROPYPATH": ".frozen"},
            stdin=self._port.ring if self._port else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=pipes,
            start_new_session=True,  # the terminal's Ctrl-C is ours to pass on
        )

    def _read_overflows(self) -> None:
        """They come back along the bell's socket. Of a burst, the first is the cause."""
        with contextlib.suppress(OSError):
            if sizes := overflows.sizes(self._bell.recv(1 << 16)):
                self._board.record("heap_overflow", size=sizes[0])

    def _ring(self, note: int) -> None:
        with contextlib.suppress(OSError):
            self._bell.send(bytes([note]))

    async def _ring_until_answered(self) -> None:
        # A ring is missed if it comes just before the device blocks.
        while True:
            self._board.interrupted.clear()
            waiting = self._board.interrupts and self._started
            if waiting and self._board.irq_enabled and not self._quiet:
                self._ring(0)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(RING_AGAIN_SECONDS if waiting else None):
                    await self._board.interrupted.wait()

    def start(self) -> tuple:
        chip = system.System(self._board)
        modules: dict[str, Any] = {name: kind(self._board) for name, kind in MODULES.items()}
        modules["esp32"] = Namespace("esp32", chip.esp32())
        flash = str(self._flash.path), isinstance(self._flash, Image)
        return modules, *flash, self._settings.wrap_in_ms, chip.uname, chip.implementation()

    def classes(self) -> list[tuple[int, type, tuple[str, ...]]]:
        """Sent ahead, so that the device can add their quick methods and move them off its heap."""
        members = (member for module in MODULES.values() for member in vars(module).values())
        kinds = [machine.Machine, *(kind for kind in members if isinstance(kind, type))]
        return [(self._remote.ref(kind), kind, getattr(kind, "_quick", ())) for kind in kinds]

    def can_watch_heap(self) -> bool:
        return overflows.allocator() is not None

    def heap_patches(self, entry: int, page: int) -> list[tuple[int, bytes]]:
        allocator = overflows.allocator()
        assert allocator
        return allocator.patches(entry, page, self._bell_number)

    def cannot_watch_heap(self) -> None:
        self._board.record("heap_unwatched", reason="this computer forbids changing running code")

    def free(self, sockets: int) -> int:
        return self._board.network_memory.free(sockets)

    def lowest(self) -> int:
        return self._board.network_memory.lowest

    def watchdog(self) -> timers.WDT:
        return timers.WDT(self._board)

    def neopixel(self, pin: Any, bpp: Any) -> int:
        return self._remote.ref(neopixel.Strip(self._board, pin, bpp))

    def kbd_intr(self, character: int) -> None:
        self._started, self._interruptible = True, character >= 0
        if self._stopping and not self._interruptible:
            self.kill()
        self._board.interrupted.set()
        if self._port:
            self._port.set_interrupt(character, self.press_ctrl_c)

    def done(self) -> None:
        """main.py has ended. With no serial port to serve a REPL on, so has the run."""
        if not self._port:
            self.kill()

    def soft_reset(self, raw: int) -> None:
        self.in_raw_repl = bool(raw)
        self._board.reset("soft")

    def next(self, on_main: int) -> int | None:
        """The owner of the next interrupt. While another thread keeps asking, it gets them all."""
        if not on_main:
            self._threads_turn_until = time.monotonic() + THREAD_TURN_SECONDS
        elif time.monotonic() < self._threads_turn_until:
            return None
        if not (self._board.interrupts and self._board.irq_enabled):
            return None
        source = self._board.interrupts.popleft()
        self._board.interrupted.set()
        return 0 if source is PROBE else self._remote.ref(source)

    def stat(self, heap: int, free: int, sockets: int) -> None:
        while self._probes:
            if not (probe := self._probes.pop()).done():
                probe.set_result({"heap": heap, "free": free, "sockets": sockets})

    def resolve(self, host: str, port: int) -> object:
        seconds = self._board.wifi.lookup_seconds
        return routes.look_up(host, seconds, lambda: routes.resolve(host, port))

    def connect(self, host: str, port: int) -> object:
        self.clock.linger()
        seconds = self._board.wifi.lookup_seconds
        return routes.look_up(host, seconds, lambda: routes.connect(host, port))

    def socket(self, sockets: int) -> None:
        self._board.network_memory.open_socket(sockets)

    listen = staticmethod(routes.backlog)

    def bind(self, host: str, port: int) -> tuple[str, int]:
        wifi = self._board.wifi
        if host == ACCESS_POINT:
            return routes.LOOPBACK, wifi.access_point.port(port)
        return wifi.host(), self._forwarding.bind(port)[1]

    def writeblocks(self, block: int, offset: int, data: bytes) -> None:
        assert isinstance(self._flash, Image)
        try:
            self._flash.write(block, offset, data)
        except PowerCut:
            self._board.record("cut")
            self._board.reset("power")

    def clear(self, block: int) -> None:
        self.writeblocks(block, 0, b"\xff" * BLOCK)
