"""Looking after a board over the network: deploys come to the `receiver`, logs go to a `monitor`.

Only the copying of the console stays loaded. It goes to the end of RTC memory, which costs neither
heap nor flash wear, and outlasts a reset. That end is a zero byte, three bytes that count all that
was ever copied, and the latest lines.
"""

import io

import machine

from chipmcp.base.memory import pager
from firmware import action_log, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import files, monitor, receiver

__getattr__ = pager(__name__)

position = 0  # that count, which starts at random, so that a client notices a power cut
followers: "list[list[bytes]]" = []  # the lines that each monitor has yet to send


class Console(io.IOBase):
    """For `os.dupterm`, which writes each line in pieces, from any thread."""

    line = b""

    def write(self, data: bytes) -> int:
        try:
            if data[:2] != b"\n\x1e":  # a frame of MCP over serial
                self.line += data[: 400 - len(self.line)]
                if data[-1] == 10:
                    line, self.line = self.line, b""
                    append(line)
        except Exception:
            pass  # after an error, MicroPython would copy no more
        return len(data)

    def readinto(self, buffer: bytearray) -> None:
        """Nothing is ever typed here."""

    def ioctl(self, request: int, value: int) -> int:
        return 0


def clean(line: bytes) -> bytes:
    """A whole line, without secrets. One that was cut off may end in a part of one."""
    for secret in action_log.secrets:
        line = line.replace(secret, b"***")
    line = line.replace(b"\r", b"").replace(b"\0", b"")
    return line if line[-1] == 10 else line[:-128] + b"...\n"


def append(line: bytes) -> None:
    global position
    line = clean(line)[-500:]  # blanking a very short secret lengthens it
    position = (position + len(line)) & 0xFFFFFF
    for unsent in followers:
        if sum(map(len, unsent)) < 2000:
            unsent.append(line)
    kept, start = bytearray(machine.RTC().memory()), 4 - system.CONSOLE_BYTES
    if kept[start - 4 : start - 3] == b"\0":  # or else an app has taken the memory
        kept[start - 3 : start] = position.to_bytes(3, "big")
        kept[start : -len(line)] = memoryview(kept)[start + len(line) :]
        kept[-len(line) :] = line
        machine.RTC().memory(kept)
