"""The tools for routines, and the files of a board's routines and zone. See firmware/routines/."""

import bisect
import datetime
import functools
import json
import struct
from types import ModuleType
from typing import Any
from zoneinfo import ZoneInfo

from chipmcp import Array, Bool, Object, Server, Str
from chipmcp_tools.project.routines import UNNAMED_ZONE

_FIRMWARE = ModuleType("firmware")  # a shelf keeps only its name
_EPOCH = datetime.datetime(2000, 1, 1, tzinfo=datetime.UTC)
_DAY = 86_400
_MOMENTS = range(24 * 365 * _DAY, 2**31 - _DAY, _DAY)  # from before 2024, until 2068


def pack(routines: dict[str, Any] | None) -> tuple[int | None, dict[str, bytes]]:
    """What config.json says, which is how many routines device.toml has, and the files."""
    if routines is None:
        return None, {}
    entries = routines["entries"].values()
    lines = (json.dumps(line, ensure_ascii=False) + "\n" for line in [{"format": 1}, *entries])
    files = {"routines.jsonl": "".join(lines).encode(), "zone.bin": zone_file(routines["timezone"])}
    return len(entries), files


@functools.cache
def zone_file(name: str) -> bytes:
    zone = None if name == UNNAMED_ZONE else ZoneInfo(name)

    def offset(moment: int) -> int:
        local = (_EPOCH + datetime.timedelta(seconds=moment)).astimezone(zone)
        return int((local.utcoffset() or datetime.timedelta()).total_seconds())

    changes = [(0, offset(_MOMENTS[0]))]
    for moment in _MOMENTS:
        if (new := offset(moment)) != changes[-1][1]:
            day = range(moment - _DAY, moment + 1)
            changes.append((day[bisect.bisect(day, False, key=lambda at: offset(at) == new)], new))
    return f"{name}\n".encode() + b"".join(struct.pack("<ii", *change) for change in changes)


def add_tools(server: Server) -> None:
    """For the shelf of the parts' tools, on which they take none of a board's heap."""
    name = Str("name", "Up to 24 letters, digits, _ and -")
    server.tool(
        "Make or replace a routine, which the board runs by itself within each part's guards. "
        "Give one trigger (at, every or when), and set with to, or notify, or both. "
        "With only name and paused, pause or resume a routine.",
        name,
        Array("at", 'Local times, such as ["06:00"]', Str(), default=None),
        Array("days", 'For at, such as ["mon", "thu"]; by default, all', Str(), default=None),
        Str("every", 'An interval, such as "30s", "5m", "2h" or "1d"', default=None),
        Str("when", 'A condition coming true: "air < 18 and air.humidity > 60"', default=None),
        Str("for", 'How long when must hold first, such as "1m"', default=None),
        Str("only_if", 'A condition, tested when triggered: "door == false"', default=None),
        Str("cooldown", "The least time between two actions", default=None),
        Str("set", "An output's id", default=None),
        Object("to", 'The arguments of its _set tool: {"on": true, "seconds": 20}', default=None),
        Str("until", "A condition or a local time, at which the output goes off", default=None),
        Str("notify", "The text of an alert to the owner", default=None),
        Bool("paused", default=None),
        name="self.routines.set",
        title="Set a routine",
        idempotent=True,
        context=True,
    )((_FIRMWARE, "routines.editing", "set"))
    # `definition` checks the arguments, as it does device.toml, where one time needs no list.
    server.tools.get("self.routines.set").signature = ()
    server.tool(
        "List the routines, with each one's state, last result and next run, and the local time.",
        name="self.routines.list",
        title="List routines",
        read_only=True,
        idempotent=True,
    )((_FIRMWARE, "routines.listing", "read"))
    server.tool(
        "Delete a routine, and switch off what it holds.",
        name,
        name="self.routines.delete",
        title="Delete a routine",
        idempotent=True,
    )((_FIRMWARE, "routines.editing", "delete"))
