"""The tool that lists routines."""

import firmware
from chipmcp import ToolError
from chipmcp.base import memory
from chipmcp.base.codec import encode
from firmware import clock, routines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Pending

PAGEABLE = True


class _Pieces:
    """An object for a tool's result, in pieces, so that it needs no large block."""

    def __init__(self) -> None:
        self.json_pieces: "list[bytes]" = []

    def append(self, text: bytes) -> None:
        if not memory.has_room(2 * len(text), True):
            raise ToolError("The device is short of memory. Try again in a moment.")
        self.json_pieces.append(text)


def read() -> "_Pieces | Pending":
    size = 3 * memory.MODULE + 400 * len(routines.entries)
    return _list() if memory.has_room(size, True) else firmware.patience.when_room(size, _list)


def _list() -> _Pieces:
    text, comma = _Pieces(), b""
    zone, now = routines.times.name, routines.times.text(clock.now())
    text.append(b'{"timezone":%s,"now":%s,"routines":[' % (encode(zone), encode(now)))
    problem = b""
    try:
        for is_own in (True, False):
            for entry in routines.store.read(is_own):
                for routine in routines.entries:
                    if (routine.name, routine.is_own) == (entry["name"], is_own):
                        text.append(comma + encode(routines.report.describe(routine, entry)))
                        comma = b","
    except ValueError as error:
        problem = b',"problem":' + encode(str(error))
    text.append(b"]%s}" % problem)
    return text
