"""The link by cable: a board stopped at its raw REPL, driven by mpremote."""

import ast
import base64
import contextlib
import io
import struct
import zlib
from collections.abc import Iterator
from typing import Any, cast

import serial
from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport

from chipmcp_tools import sources
from chipmcp_tools.board import console, ports
from chipmcp_tools.board.link import Link, Lost, refusal
from chipmcp_tools.errors import UserError

# Any change to a file can make littlefs compact its folder, in silence: for a folder of fifty
# files, that is tens of thousands of flash reads. A cable that is pulled out is noticed at once.
SILENT_SECONDS = 120

_FILES = sources.DEVICE / "firmware/remote/files.py"
# Each command feeds the watchdog, which puts the board back to work if this program is killed.
_WATCHDOG = "import machine\nwatchdog = machine.WDT(timeout=60000)\n"
_FEED = "watchdog.feed()\n"
# Bytes travel compressed, which spares the slow line a third of a release.
_UNPACK = """
def unpack(text):
    import binascii, deflate, io
    return deflate.DeflateIO(io.BytesIO(binascii.a2b_base64(text)), deflate.ZLIB).read()
"""
_WINDOW_BITS = 12  # the board allocates a window of this size
_RESET = "import machine, time\ntime.sleep_ms(100)\nmachine.reset()"


class _Transport(SerialTransport):
    """mpremote waits ten seconds for each answer, and has no setting for that."""

    def read_until(
        self,
        min_num_bytes: int,
        ending: bytes,
        timeout: float | None = None,
        data_consumer: Any = None,
        timeout_overall: Any = None,
    ) -> bytes:
        return super().read_until(
            min_num_bytes, ending, SILENT_SECONDS, data_consumer, timeout_overall
        )


class Repl(Link):
    block = 4096  # the board must hold and compile the whole command

    def __init__(self, port: str) -> None:
        super().__init__()
        self.place = port
        self.plug = ports.Plug.at(port)
        try:
            self._link = _Transport(port, ports.BAUD, timeout=SILENT_SECONDS)
        except (TransportError, ValueError):
            ports.open_port(port).close()  # raises with the reason, which mpremote drops
            raise UserError(f"could not open {port}. Try again.") from None
        self._link.is_pty = True  # so that it waits in a read, and not in naps of 10 ms
        self._serial = cast(serial.Serial, self._link.serial)

    def attach(self) -> None:
        with self._turn:
            self._interrupt()
            with self._errors():
                self._link.exec(f"{_WATCHDOG}{_FILES.read_text()}{_UNPACK}files = Files()")

    def run(self, code: str) -> str:
        with self._turn, self._errors():
            if not self._is_open:
                raise OSError
            return self._link.exec(_FEED + code).decode(errors="replace")

    def call(self, name: str, *arguments: object) -> Any:
        spelt = ", ".join(map(_spelling, arguments))
        answer = self.run(f"print(repr(files.{name}({spelt})))")
        try:
            return ast.literal_eval(answer.strip())
        except (ValueError, SyntaxError):  # the error would quote it, and it may hold a secret
            raise UserError("an answer was damaged. Try again, with another USB cable.") from None

    def restart(self, main: str | None = None) -> None:
        with self._turn:
            self.run("machine.RTC().memory(b'')")  # the count of earlier crashes
            if main:
                self.rename(main, "main.py")
            with self._errors():
                self._link.exec_raw_no_follow(_RESET)
            self._is_open = False

    def lines(self, seconds: float) -> Iterator[str]:
        """What a restarted board prints within that time."""
        return console.lines(self.plug, self._serial, seconds)

    def _detach(self) -> None:
        """Whatever went wrong, the board goes back to work."""
        with self._turn:
            if self._is_open:
                with contextlib.suppress(UserError):
                    with self._errors(), _quiet():
                        self._serial.timeout = ports.READ_SECONDS
                        self._link.enter_raw_repl(soft_reset=False, timeout_overall=2)
                        self._link.exec_raw_no_follow(_RESET)
            self._is_open = False
            console.close(self._serial)

    def _interrupt(self) -> None:
        # A board that is still starting, as after opening its port, misses the first Ctrl-C.
        # One that is saving its state answers late.
        for patience in (3, 6, 15):
            with contextlib.suppress(UserError), self._errors(), _quiet():
                console.keep_open(self.plug, self._serial)
                # mpremote looks at the clock only when a read comes back empty.
                self._serial.timeout = 0.05
                # In one write, so that the board is never stopped without its watchdog.
                self._serial.write(b"\r\x03\r\x01" + _WATCHDOG.encode() + b"\x04")
                if self._link.read_until(1, b"\x04>", timeout_overall=patience).endswith(b"\x04>"):
                    self._link.enter_raw_repl(timeout_overall=patience)
                    self._serial.timeout = SILENT_SECONDS
                    self._is_open = True
                    return
        raise UserError(
            f"no MicroPython answers on {self.place}. Press the board's reset button and try "
            "again, or install it with `chipmcp flash`."
        )

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except TransportExecError as error:
            raise refusal(error.error_output.strip().splitlines()[-1]) from None
        except (TransportError, OSError, struct.error):
            self._is_open = False
            raise Lost(
                f"lost contact with the board on {self.place}. Check its cable and power, then "
                "run this again; a deploy that is cut off does no harm."
            ) from None


def _spelling(argument: object) -> str:
    if isinstance(argument, bytes):
        return f"unpack({base64.b64encode(zlib.compress(argument, 9, _WINDOW_BITS))!r})"
    return repr(argument)


def _quiet() -> contextlib.AbstractContextManager[object]:
    """On its way to the REPL, mpremote prints whatever it did not expect."""
    return contextlib.redirect_stdout(io.StringIO())
