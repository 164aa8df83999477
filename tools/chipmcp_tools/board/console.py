"""Reads what a board prints, across the resets that make a USB port vanish."""

import contextlib
import math
import re
import time
from collections.abc import Generator

import serial

from chipmcp_tools.board import ports
from chipmcp_tools.errors import UserError

_LONGEST_LINE = 4096
_PROMPT = b">>> "
# A log can quote what a client sent, which must not steer the user's terminal.
_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0a-\x1f\x7f-\x9f]")


def lines(
    plug: ports.Plug, port: serial.Serial, seconds: float = math.inf
) -> Generator[str, None, None]:
    """Yield lines from `port` until the time is up."""
    deadline = time.monotonic() + seconds
    line = b""
    with contextlib.suppress(OSError):
        port.timeout = ports.READ_SECONDS
    while time.monotonic() < deadline:
        try:
            keep_open(plug, port)
            line += port.read_until(size=_LONGEST_LINE)
        except (OSError, UserError):
            close(port)
            time.sleep(0.2)
        if line.endswith(b"\n") or len(line) >= _LONGEST_LINE:
            if not line.startswith(b"\x1e"):  # a frame of MCP over serial
                yield text(line)
            line = b""


def text(line: bytes) -> str:
    """Fit to print."""
    return _CONTROLS.sub("", line.decode(errors="replace"))


def keep_open(plug: ports.Plug, port: serial.Serial) -> None:
    """Open a port that has vanished, under its present name."""
    if not port.is_open:
        port.port, port.rts = plug.port(), True  # as it was before `close`
        port.open()


def await_prompt(plug: ports.Plug, seconds: float) -> str | None:
    """The board's port, once a MicroPython with no program answers on it.

    That it opens is not enough: an S3 boots on one USB device and then swaps it for another.
    Nor is Ctrl-C sent, which would break off the formatting of a new file system.
    """
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError, UserError):
            port = ports.open_port(name := plug.port())
            try:
                port.write_timeout = 1
                heard = b""
                while time.monotonic() < deadline:  # it stays open, as opening resets some boards
                    port.write(b"\r")
                    heard = heard[-len(_PROMPT) :] + port.read(_LONGEST_LINE)
                    if _PROMPT in heard:
                        return name
            finally:
                close(port)
        time.sleep(0.2)
    return None


def close(port: serial.Serial) -> None:
    """RTS drops first: with DTR low and RTS high, a board's wiring holds the chip in reset."""
    with contextlib.suppress(OSError):
        port.rts = False
    port.close()
