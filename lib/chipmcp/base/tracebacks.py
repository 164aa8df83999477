"""Prints a traceback on MicroPython, with the files, lines and functions that the source has.

A release joins some files and numbers some names, and has a table to undo that. A row is either a
module, its full name and its numbered names, or a line number and the joined file that follows it.
"""

import io
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

PAGEABLE = True

TABLE = ""  # its path, which a release fills in

_FRAME = '  File "'
_LONGEST = 600  # bytes of a line, since the heap may have no gap for a copy of a longer one


class _Lines(io.IOBase):
    def __init__(self) -> None:
        self.lines = [b""]

    def write(self, data: bytearray) -> int:
        end = max(_LONGEST - len(self.lines[-1]), 0)
        while 0 < end < len(data) and data[end] & 0xC0 == 0x80:  # inside a character
            end -= 1
        self.lines[-1] += data[:end]
        if data[-1:] == b"\n":
            self.lines.append(b"")
        return len(data)


def show(error: BaseException) -> None:
    text: "Any" = _Lines()
    sys.print_exception(error, text)
    for line in text.lines[:-1]:
        line = line.decode().rstrip("\n")
        print(_true(line) if TABLE and line.startswith(_FRAME) else line, file=sys.stderr)


def _true(frame: str) -> str:
    module, _, rest = frame[len(_FRAME) :].partition('", line ')
    number, _, function = rest.partition(", in ")
    file, line = module, number
    with open(TABLE) as table:
        for row in table:
            first, source, *names = row.split()
            if first == module:
                file = source
                if function[:1] == "_" and function[1:].isdigit():
                    function = names[int(function[1:])]
            elif module == "chipmcp" and first.isdigit() and int(number) > int(first):
                file, line = source, int(number) - int(first)
    return '%s%s", line %s, in %s' % (_FRAME, file, line, function) if function else frame
