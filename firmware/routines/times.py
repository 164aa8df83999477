"""Local time. The computer lists the zone's changes for decades ahead, in the release's zone.bin.

That file is the zone's name and a line break, then pairs of integers: from this moment on, local
time is that many seconds ahead of UTC. Moments count from 2000, as `clock.now` does.

Each time of day is one moment of each day. One that summer time leaves out comes at the change,
and one that it repeats comes the first time round.
"""

import struct
import time

import archive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json

PAGEABLE = True

_DAY = 86400
_SATURDAY = 5  # the first day of 2000

with open(archive.folder + "zone.bin", "rb") as _file:
    name, _changes = _file.readline().decode().strip(), _file.read()


def _span(moment: int) -> "tuple[int, int]":
    """When the offset that holds at this moment began, and that offset."""
    low, high = 0, len(_changes) // 8
    while high - low > 1:
        middle = (low + high) // 2
        if struct.unpack_from("<i", _changes, middle * 8)[0] <= moment:
            low = middle
        else:
            high = middle
    return struct.unpack_from("<ii", _changes, low * 8)


def _moment(local: int) -> int:
    """The first at which local time has reached this."""
    before, (change, after) = _span(local - _DAY)[1], _span(local + _DAY)
    return local - before if local - before < change else max(local - after, change)


def _today(moment: int) -> int:
    return (moment + _span(moment)[1]) // _DAY


def _runs(plan: "Json", day: int) -> "list[int]":
    """The local times of a day's runs."""
    is_chosen = plan.get("days", 127) >> (day + _SATURDAY) % 7 & 1
    return [day * _DAY + minute * 60 for minute in plan["at"] if is_chosen]


def following(plan: "Json", moment: int) -> int:
    """The first run after this moment."""
    day = _today(moment)
    while True:
        for local in _runs(plan, day):
            if _moment(local) > moment:
                return _moment(local)
        day += 1


def window(plan: "Json", now: int) -> "tuple[int, int]":
    """When the hold that is due by now starts, and when its time of day ends it."""
    local = now + _span(now)[1]
    start, day = now, local // _DAY
    if "at" in plan:
        while not (begun := [run for run in _runs(plan, day) if _moment(run) <= now]):
            day -= 1
        local, start = begun[-1], _moment(begun[-1])
    length = (plan["ends"] * 60 - local) % _DAY or _DAY
    end = _moment(local + length)
    return start, end if end > start else start + length  # it is all in an hour that changes


def text(moment: int) -> "str | None":
    """In ISO 8601, with its offset. None for 0, which is no time."""
    if not moment:
        return None
    offset = _span(moment)[1]
    zone = ("-" if offset < 0 else "+",) + divmod(abs(offset) // 60, 60)
    return "%d-%02d-%02dT%02d:%02d:%02d%s%02d:%02d" % (time.gmtime(moment + offset)[:6] + zone)
