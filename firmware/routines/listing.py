"""The tool that lists routines."""

from chipmcp import ToolError
from chipmcp.base import memory
from chipmcp.base.codec import encode
from firmware import clock, routines, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json, Parts
    from firmware.routines.watch import Routine

PAGEABLE = True


class _Pieces:
    """A text for a tool's result, in pieces, so that it needs no large block."""

    def __init__(self) -> None:
        self.parts: "Parts" = [b'{"type":"text","text":"']

    def append(self, text: bytes) -> None:
        if not memory.has_room(2 * len(text), True):
            raise ToolError("The board is short of memory. Try again in a moment.")
        self.parts.append(encode(text.decode())[1:-1])

    def as_block(self, request: object) -> "Parts":
        return self.parts + [b'"}']


def read() -> _Pieces:
    text, comma = _Pieces(), b""
    zone, now = routines.times.name, routines.times.text(clock.now())
    text.append(b'{"timezone":%s,"now":%s,"routines":[' % (encode(zone), encode(now)))
    problem = b""
    try:
        for is_own in (True, False):
            for entry in routines.store.read(is_own):
                for routine in routines.entries:
                    if (routine.name, routine.is_own) == (entry["name"], is_own):
                        text.append(comma + encode(describe(routine, entry)))
                        comma = b","
    except ValueError as error:
        problem = b',"problem":' + encode(str(error))
    text.append(b"]%s}" % problem)
    return text


def describe(routine: "Routine", entry: "Json") -> "Json":
    plan, now = routine.plan, clock.now()
    coming = routine.due if "at" in plan else 0
    if "every" in plan and now:
        coming = now + routine.wait - system.uptime
    last = {"time": routines.times.text(routine.time), "result": routine.result}
    report = {
        "name": routine.name,
        "source": "device.toml" if routine.is_own else "client",
        "definition": entry["keys"],
        "state": _state(routine, now),
        "last": last if routine.result else None,
        "next": routines.times.text(coming),
    }
    if routine.error:
        report["problem"] = routine.error
    return report


def _state(routine: "Routine", now: int) -> str:
    if not routine.plan:
        return "broken" if routine.error else "paused"
    if not now and ("at" in routine.plan or "ends" in routine.plan):
        return "waiting for the clock"
    if routine.look() & routines.watch.UNKNOWN:
        return "waiting for a sensor"
    return ("ready", "holding", "waiting to switch on")[routine.state]
