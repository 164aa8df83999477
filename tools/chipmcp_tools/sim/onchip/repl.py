# pyright: reportAttributeAccessIssue=false
"""The chip's REPL: the raw one with its paste mode, for tools, and a plain one for people.

The unix port has a REPL too, but it dies of a Ctrl-C that lands between two commands.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WINDOW = 128
_write = sys.stdout.buffer.write


def _read() -> int:
    return sys.stdin.buffer.read(1)[0]


class _Repl:
    def __init__(self, link: "Any", scope: dict) -> None:
        self.link, self.kbd_intr, self.scope = link, link.kbd_intr, scope

    def soft_reset(self, raw: int) -> None:
        self.link.call(self.link.board, "soft_reset", (raw,))

    def execute(self, source: bytearray, raw: int) -> None:
        end = b"\x04" * raw
        failure = None
        try:
            try:
                code = compile(source.decode(), "<stdin>", "exec" if raw else "single")
                source[:] = b""
                self.kbd_intr(3)
                exec(code, self.scope)
            finally:
                self.kbd_intr(-1)
        except BaseException as error:
            failure = error
            self.kbd_intr(-1)  # Ctrl-C may have cut the first short
        _write(end)
        if isinstance(failure, SystemExit):
            _write(end)
            self.soft_reset(raw)
        if failure:
            sys.print_exception(failure)
        _write(end)

    def raw(self) -> None:
        _write(b"raw REPL; CTRL-B to exit\n>")
        source = bytearray()
        while (key := _read()) != 2:
            if key == 1 and source == b"\x05A":
                self.execute(_paste(), 1)
                _write(b">")
            elif key == 1:
                _write(b"raw REPL; CTRL-B to exit\n>")
            elif key == 4 and not source:
                _write(b"OK\n")
                self.soft_reset(1)
            elif key == 4:
                _write(b"OK")
                self.execute(source, 1)
                _write(b">")
            elif key != 3:
                source.append(key)
                continue
            source = bytearray()
        _write(b"\n")

    def friendly(self) -> None:
        banner = ("MicroPython %s; %s\n" % os.uname()[3:]).encode()
        _write(banner + b">>> ")
        source = bytearray()
        while (key := _read()) != 1:
            if key >= 32 and key != 127:
                source.append(key)
                _write(source[-1:])
            elif key in (8, 127) and source and source[-1] != 10:
                source = source[:-1]
                _write(b"\b \b")
            elif key == 13 and b":\n" in source + b"\n" and source[-1] != 10:
                source.append(10)
                _write(b"\n... ")
            elif key in (2, 3, 4, 13):
                _write(b"\n")
                if key == 2:
                    _write(banner)
                elif key == 4:
                    self.soft_reset(0)
                elif key == 13 and source:
                    self.execute(source, 0)
                source = bytearray()
                _write(b">>> ")
        _write(b"\n")


def _paste() -> bytearray:
    """Receive code under flow control, so that the input ring cannot overflow."""
    _write(bytes((ord("R"), 1, _WINDOW, 0, 1)))
    source = bytearray()
    while (key := _read()) not in (3, 4):
        source.append(key)
        if len(source) % _WINDOW == 0:
            _write(b"\x01")
    _write(b"\x04")
    return source if key == 4 else bytearray(b"raise KeyboardInterrupt")


def _ilistdir(folder: str = "") -> "Any":
    """With the sizes that littlefs gives and a folder on the computer does not."""
    for entry in os.module.ilistdir(folder):
        path = (folder or ".") + "/" + entry[0]
        yield entry if len(entry) > 3 else entry + (os.stat(path)[6],)


def run(link: "Any", scope: dict, raw: int) -> None:
    os.ilistdir = _ilistdir
    repl = _Repl(link, scope)
    link.kbd_intr(-1)
    if raw:
        repl.raw()
    while True:
        repl.friendly()
        repl.raw()
