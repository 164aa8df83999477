"""Every five minutes: saves the tallies and the actions, and tells of parts that stay failed."""

import struct
import time
from array import array

from micropython import const

from chipmcp.base import memory
from firmware import alerts, history, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.history.tiers import Span

PAGEABLE = True

_PERIOD = const(300)

# A channel's floats, as the package describes them.
_KEY = const(0)
_SECONDS = const(1)
_SUM = const(2)
_LOWEST = const(3)
_HIGHEST = const(4)
_VALUE = const(5)
_SINCE = const(6)
_FLOATS = const(7)


def begin(keys: "list[int]") -> None:
    """Begin to tally, with a key of up to 24 bits for each channel."""
    history.tallies = floats = array("f", bytearray(4 * _FLOATS * len(keys)))
    for channel, key in enumerate(keys):
        floats[channel * _FLOATS + _KEY] = key
        floats[channel * _FLOATS + _VALUE] = float("nan")
    _restart()


def keys_of(part: object) -> "dict[str, bytes]":
    """What stands for each of the part's fields in a record."""
    return {
        history.fields[channel]: struct.pack("<f", history.tallies[channel * _FLOATS + _KEY])
        for channel, owner in enumerate(history.owners)
        if owner is part
    }


def chore() -> int:
    if not memory.has_room(history.SAVING, True):
        return 10
    start, end, _ = span = pending()
    if end - start > _PERIOD // 2:
        _tell_of_failures()
    _save(span)
    system.chores["firmware.history.actions"] = 0  # apart, so that their code need not fit at once
    return _PERIOD + 30 - (end + 30) % _PERIOD  # at a round time, but not within half a minute


def finish() -> None:
    """The firmware is stopping."""
    _save(pending())
    history.actions.save()


def pending() -> "Span":
    """What has been tallied since the last save."""
    for part in system.parts.values():
        history.note(part)
    now = history.journal.now()
    start = now - (time.ticks_diff(time.ticks_ms(), history.began) + 500) // 1000
    saved = bytearray(20 * len(history.owners))
    for channel in range(len(history.owners)):
        at = channel * _FLOATS
        struct.pack_into("<5f", saved, 20 * channel, *history.tallies[at : at + _VALUE])
    return _rounded(start), now, saved


def _restart() -> None:
    """Empty the tallies. Each keeps its key and its present value."""
    history.began = time.ticks_ms()
    floats, beyond = history.tallies, float("inf")
    for at in range(0, len(floats), _FLOATS):
        floats[at + _SECONDS] = floats[at + _SUM] = floats[at + _SINCE] = 0
        floats[at + _LOWEST], floats[at + _HIGHEST] = beyond, -beyond
    for part in system.parts.values():
        history.note(part)


def _rounded(when: int) -> int:
    """A save is a moment off its time. That must not spread it over two points of a plot."""
    nearest = (when + _PERIOD // 2) // _PERIOD * _PERIOD
    return nearest if abs(when - nearest) <= 3 else when


def _save(span: "Span") -> None:
    start, end, tallies = span
    _restart()
    if start < _rounded(end):
        history.rolling.add(0, start, _rounded(end), tallies)


def _tell_of_failures() -> None:
    failed, recovered = [], []
    for channel, part in enumerate(history.owners):
        if history.fields[channel] != "value":
            continue
        is_failed, was_told = type(part.reading) is str, history.silent >> channel & 1
        if is_failed and not was_told and not history.tallies[channel * _FLOATS + _SECONDS]:
            failed.append(part.id)
            history.silent ^= 1 << channel
        elif was_told and not is_failed:
            recovered.append(part.id)
            history.silent ^= 1 << channel
    if failed:
        alerts.queue.send("device", "No reading from %s. Check the wiring." % ", ".join(failed), {})
    if recovered:
        alerts.queue.send("device", "Readings from %s are back." % ", ".join(recovered), {})
