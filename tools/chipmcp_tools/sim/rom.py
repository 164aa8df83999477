"""Packs onchip/ for MicroPython. On a chip these modules are C, so they should cost no heap."""

from pathlib import Path

from mpremote.romfs import VfsRomWriter

from chipmcp_tools import bytecode, toolchain

ONCHIP = Path(__file__).parent / "onchip"
IN_ROM = ("setup", "link", "overlay", "sockets", "littlefs", "ticks", "repl")
# Nothing is left holding `start`, so the heap gets it back.
START = "__import__('sys').path.pop(0);__import__('start').main().boot(%d)"


def build(folder: Path) -> None:
    rom = VfsRomWriter()
    for name in IN_ROM:
        rom.mkfile(f"{name}.mpy", _compiled(name))
    bytecode.write_files({"start.mpy": _compiled("start"), "rom": rom.finalise()}, folder)


def command(heap: int, raw: bool, pipes: list[str]) -> list[str]:
    """Run with MICROPYPATH set to the folder that `build` filled."""
    options = ["-X", f"heapsize={heap}", "-c", START % raw]
    return [str(toolchain.micropython()), *options, *pipes]


def _compiled(name: str) -> bytes:
    return bytecode.compile_file(ONCHIP / f"{name}.py", f"{name}.py")
