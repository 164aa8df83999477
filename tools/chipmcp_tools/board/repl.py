"""A board stopped at its raw REPL, driven by mpremote."""

import contextlib
import errno
import io
import struct
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, cast

import serial
from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport

from chipmcp_tools.board import console, ports
from chipmcp_tools.errors import UserError

_ONBOARD = Path(__file__).with_name("onboard.py")
# Any change to a file can make littlefs compact its folder, in silence: for a folder of fifty
# files, that is tens of thousands of flash reads. A cable that is pulled out is noticed at once.
SILENT_SECONDS = 120
_RESET = "import machine, time\ntime.sleep_ms(100)\nmachine.reset()"


class FlashFull(UserError):
    pass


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


class Repl:
    """The functions of onboard.py are defined on the board, for `call`."""

    def __init__(self, port: str) -> None:
        self.port = port
        self.plug = ports.Plug.at(port)
        self._stopped = False
        try:
            self._link = _Transport(port, ports.BAUD, timeout=SILENT_SECONDS)
        except (TransportError, ValueError):
            ports.open_port(port).close()  # raises with the reason, which mpremote drops
            raise UserError(f"could not open {port}. Try again.") from None
        self._serial = cast(serial.Serial, self._link.serial)

    def __enter__(self) -> "Repl":
        try:
            self._interrupt()
            self.run(_ONBOARD.read_text())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        """Whatever went wrong, the board goes back to work."""
        if self._stopped:
            with contextlib.suppress(UserError), self._errors():
                self._serial.timeout = ports.READ_SECONDS
                self._link.enter_raw_repl(soft_reset=False, timeout_overall=2)
                self._link.exec_raw_no_follow(_RESET)
        console.close(self._serial)

    def run(self, code: str) -> str:
        with self._errors():
            return self._link.exec(code).decode(errors="replace")

    def call(self, function: str, *arguments: object) -> Any:
        with self._errors():
            return self._link.eval(f"{function}(*{arguments!r})")

    def read(self, path: str) -> bytes | None:
        if self.call("kind", path) != "file":
            return None
        with self._errors():
            return bytes(self._link.fs_readfile(path))

    def read_part(self, path: str, start: int, end: int) -> bytes:
        return bytes.fromhex(self.run(f"show({path!r}, {start}, {end})"))

    def write(self, path: str, content: bytes) -> None:
        with self._errors():
            self._link.fs_writefile(path, content, chunk_size=1024)

    def remove(self, path: str) -> None:
        """A file, or a folder with all that is in it."""
        self.run(f"remove({path!r})")

    def digests(self, path: str, bounds: list[int]) -> list[str]:
        """The SHA-256 of each stretch of a file between two bounds."""
        return self.run(f"show_digests({path!r}, {bounds})").split()

    def restart(self, seconds: float) -> Generator[str, None, None]:
        """Reset the board, and return the lines that it prints within `seconds`."""
        self.run("import machine\nmachine.RTC().memory(b'')")  # the count of earlier crashes
        with self._errors():
            self._link.exec_raw_no_follow(_RESET)
        self._stopped = False
        return console.lines(self.plug, self._serial, seconds)

    def _interrupt(self) -> None:
        # A board that is still starting, as after opening its port, misses the first Ctrl-C.
        for patience in (3, 3, 6):
            with contextlib.suppress(UserError), self._errors():
                # On a pty, mpremote looks at the clock only when a read comes back empty.
                self._serial.timeout = 0.05
                self._link.enter_raw_repl(timeout_overall=patience)
                self._serial.timeout = SILENT_SECONDS
                self._stopped = True
                return
        raise UserError(
            f"no MicroPython answers on {self.port}. Press the board's reset button and try again, "
            "or install it with `chipmcp flash`."
        )

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            # mpremote prints what it did not expect, which may be a part of secrets.json.
            with contextlib.redirect_stdout(io.StringIO()):
                yield
        except TransportExecError as error:
            reason = error.error_output.strip().splitlines()[-1]
            raise _refusal(reason, full=reason.endswith((" 28", "ENOSPC"))) from None
        except (TransportError, OSError, struct.error) as error:
            if isinstance(error.__context__, TransportExecError):
                code = getattr(error, "errno", None)
                raise _refusal(str(error), full=code == errno.ENOSPC) from None
            self._stopped = False
            raise UserError(
                f"lost contact with the board on {self.port}. Check its cable and power, then "
                "run this again; a deploy that is cut off does no harm."
            ) from None


def _refusal(reason: str, full: bool) -> UserError:
    if full:
        return FlashFull(
            "the board's flash is full. Remove files with `mpremote rm`, and try again."
        )
    return UserError(f"the board reported {reason}. Reset it and try again.")
