"""Reads text back from a screen's pixels, so that a terminal can show it."""

import functools
import subprocess

from chipmcp_tools import toolchain
from chipmcp_tools.sim.oncpython import framebuf

CHARACTERS = "".join(map(chr, range(33, 127)))
DRAW = """
import framebuf, sys
row = bytearray(8 * len(sys.argv[1]))
framebuf.FrameBuffer(row, len(row), 8, framebuf.MONO_VLSB).text(sys.argv[1], 0, 0)
sys.stdout.buffer.write(row)
"""


def read_text(columns: list[int], height: int, runtime: str) -> list[str]:
    """The lines of `framebuf` text, top first. Bit y of a column is the pixel in row y."""
    font = _font(runtime)
    found = {
        top: _read_line(bytes(column >> top & 0xFF for column in columns), font)
        for top in range(height - 7)
    }
    lines: dict[int, str] = {}
    # A strip that straddles two lines can match stray marks, so the fullest strips win.
    for top, line in sorted(found.items(), key=lambda item: -len(item[1].replace(" ", ""))):
        if any(map(str.isalnum, line)) and all(abs(top - taken) >= 8 for taken in lines):
            lines[top] = line
    return [lines[top] for top in sorted(lines)]


def _read_line(strip: bytes, font: dict[bytes, str]) -> str:
    line, x, end = "", 0, 0
    while x < len(strip):
        if character := font.get(strip[x : x + 8]):
            line += " " * (x - end >= 8) + character
            x = end = x + 8
        else:
            x += 1
    return line.strip()


@functools.cache
def _font(runtime: str) -> dict[bytes, str]:
    if runtime == "cpython":
        return {framebuf.glyph(character): character for character in CHARACTERS}
    row = subprocess.check_output([toolchain.micropython(), "-c", DRAW, CHARACTERS])
    return {row[8 * index : 8 * index + 8]: char for index, char in enumerate(CHARACTERS)}
