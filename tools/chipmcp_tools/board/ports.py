"""Finds a board's serial port, and says what to do when it cannot be used."""

import errno
import os
import time

import serial
from serial.tools import list_ports

from chipmcp_tools.errors import UserError

BAUD = 115200
READ_SECONDS = 0.2
# Espressif's own USB, and the makers of the bridges on its boards: Silicon Labs, WCH and FTDI.
_BOARD_VENDORS = {0x303A, 0x10C4, 0x1A86, 0x0403}


class NoBoard(UserError):
    pass


def find_port() -> str:
    on_usb = sorted(port for port in list_ports.comports() if port.vid is not None)
    likely = [port for port in on_usb if port.vid in _BOARD_VENDORS] or on_usb
    if not likely:
        raise NoBoard(
            "no board found. Plug one in with a USB cable that carries data, or give --port."
        )
    if len(likely) > 1:
        names = ", ".join(port.device for port in likely)
        raise UserError(f"found more than one board ({names}). Choose one with --port.")
    return likely[0].device


def open_port(name: str) -> serial.Serial:
    try:
        return serial.serial_for_url(name, BAUD, timeout=READ_SECONDS, exclusive=True)
    except (OSError, ValueError) as error:
        raise UserError(_advice(name, error)) from None


def await_port(name: str, may_move: bool, seconds: float = 15) -> str:
    """A chip's own USB port vanishes during a reset, and can return under another name."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            current = find_port() if may_move and not os.path.exists(name) else name
            open_port(current).close()
            return current
        except UserError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.25)


def _advice(name: str, error: Exception) -> str:
    match getattr(error, "errno", None):
        case errno.EACCES | errno.EPERM:
            return (
                f"no permission to use {name}. Run `sudo usermod -aG {_group(name)} $USER`, "
                "then log out and in again."
            )
        case errno.EBUSY | errno.EAGAIN:
            return f"{name} is in use. Close the monitor, gateway or editor that has it open."
        case errno.ENOENT:
            return f"there is no port {name}. Plug the board in, or leave out --port to search."
    return f"cannot use {name} as a serial port ({error}). Check the board and --port."


def _group(name: str) -> str:
    try:
        import grp  # only where ports have owners

        return grp.getgrgid(os.stat(name).st_gid).gr_name
    except (ImportError, OSError, KeyError):
        return "dialout"
