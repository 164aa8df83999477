"""What the board remembers on flash: its parts' readings, and its actions.

This file tallies each new reading, and holds all the state. Every five minutes the `recorder` moves
the tallies into the `tiers`, from which `query` answers. `actions` keeps the action log. Both
write to a `journal`.
"""

import time

from micropython import const

from chipmcp.base.memory import MODULE, pager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from . import actions, journal, query, recorder, report, rolling, tiers

__getattr__ = pager(__name__)

# A channel is one field of one part. It has seven floats in `tallies`, of which five are saved:
# a key that stands for its name, the seconds for which it had a value, the sum of value x seconds,
# the lowest value and the highest. Then come the present value, or NaN, and the second it began.
_SECONDS = const(1)
_SUM = const(2)
_LOWEST = const(3)
_HIGHEST = const(4)
_VALUE = const(5)
_SINCE = const(6)
_FLOATS = const(7)

SAVING = 2 * MODULE + 2000  # bytes of heap for the code and the buffers of a save

tallies: "Any" = None  # an array
owners: "tuple[Any, ...]" = ()  # each channel's part; a part's channels are neighbours
fields: "tuple[str, ...]" = ()
began = 0  # the tick at which the tallies were last emptied

folder = ""
origin = 0  # the time that this boot is taken to have begun at, while there is no clock
saves = 0  # of the action log, in this boot
silent = 0  # a bit for each channel whose part has been reported as failed


def note(part: "Any") -> None:
    """Follows each new reading."""
    channel = owners.index(part)
    while channel < len(owners) and owners[channel] is part:
        field, reading = fields[channel], part.reading
        if type(reading) is str:
            value = None
        else:
            value = part.is_on() if field == "on" else reading.get(field)
        _tally(channel * _FLOATS, value)
        channel += 1


def _tally(at: int, value: "Any") -> None:
    now, last = time.ticks_diff(time.ticks_ms(), began) / 1000, tallies[at + _VALUE]
    if last == last:
        seconds = now - tallies[at + _SINCE]
        tallies[at + _SECONDS] += seconds
        tallies[at + _SUM] += last * seconds
    tallies[at + _SINCE] = now
    if type(value) in (float, int, bool) and abs(value) < 1e30:  # so that no sum overflows
        tallies[at + _VALUE] = value
        tallies[at + _LOWEST] = min(value, tallies[at + _LOWEST])
        tallies[at + _HIGHEST] = max(value, tallies[at + _HIGHEST])
    else:
        tallies[at + _VALUE] = float("nan")
