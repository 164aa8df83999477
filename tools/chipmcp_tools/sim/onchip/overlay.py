# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
# pyright: reportUndefinedVariable=false
"""Built-in modules with a few names changed, and the chip's way of starting and ending."""

import os
import sys

import link
import vfs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

rom = None


class Overlay:
    def __init__(self, module: "Any", **changes: "Any") -> None:
        self.module = module
        for name in changes:
            setattr(self, name, changes[name])

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.module, name)


def schedule(function: "Any", value: "Any") -> None:
    link.schedule(link.run, (function, value))


def kbd_intr(value: int) -> None:
    link.interruptible = value >= 0
    link.call(link.board, "kbd_intr", (value,))


def boot(raw: int) -> None:
    """Run boot.py, then main.py unless in the raw REPL, then the REPL."""
    scope = {"__name__": "__main__"}
    try:
        try:
            kbd_intr(3)
            for name in ("boot.py", "main.py")[: 2 - raw]:
                if name in os.listdir():
                    execfile(name, scope)  # noqa: F821
        finally:
            kbd_intr(-1)
    except SystemExit:
        link.call(link.board, "soft_reset", (raw,))
    except KeyboardInterrupt:
        pass
    except BaseException as error:
        sys.print_exception(error)
    link.interruptible = False
    link.call(link.board, "repl")
    vfs.mount(rom, "/.rom")
    sys.path.insert(0, "/.rom")
    import repl

    del sys.path[0], sys.modules["repl"]
    vfs.umount("/.rom")
    repl.run(link, kbd_intr, scope, raw)
