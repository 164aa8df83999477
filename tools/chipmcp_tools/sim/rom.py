"""Packs onchip/ for MicroPython. On a chip these modules are C, so they should cost no heap."""

import ast
import functools
import re
from pathlib import Path

from mpremote.romfs import VfsRomWriter

from chipmcp_tools import bytecode, toolchain

ONCHIP = Path(__file__).parent / "onchip"
# Each module costs heap for its tables, so the files that always stay loaded become one.
IN_ROM = (
    ("link", "sockets", "memory", "neopixel", "ticks", "terminal", "boot"),
    ("littlefs",),
    ("repl",),
    ("start", "freeze"),
)
# `start` has returned before the board boots, so the heap gets it back.
START = "args=__import__('mount').main();args[0](args[1],args[2],args[3],%d)"


def build(folder: Path) -> None:
    rom = VfsRomWriter()
    for names in IN_ROM:
        rom.mkfile(f"{names[0]}.mpy", _compiled(*names))
    bytecode.write_files({"mount.mpy": _compiled("mount"), "rom": rom.finalise()}, folder)


def command(heap: int, raw: bool, pipes: list[str]) -> list[str]:
    """Run in the folder that `build` filled."""
    options = ["-X", f"heapsize={heap}", "-c", START % raw]
    return [str(toolchain.micropython()), *options, str(_count_constants()), *pipes]


@functools.cache
def _count_constants() -> int:
    """Of the link module. An .mpy has four bytes, then its counts of names and of constants."""
    header = re.match(rb"(?s).{4}[\x80-\xff]*[\x00-\x7f]([\x00-\x7f])", _compiled(*IN_ROM[0]))
    assert header
    return header[1][0]


def _compiled(*names: str) -> bytes:
    """The files as one module, without what they import from each other or for pyright."""
    statements = [
        ast.unparse(statement)
        for name in names
        for statement in ast.parse((ONCHIP / f"{name}.py").read_bytes()).body
    ]
    needless = ("TYPE_CHECKING =", "if TYPE_CHECKING:", *(f"from {name} import " for name in names))
    source = "\n".join(text for text in statements if not text.startswith(needless))
    return bytecode.compile_source(source.encode(), names[0], lines=False)
