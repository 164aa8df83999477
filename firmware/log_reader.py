"""Takes the latest entries out of the action log's buffer, for device://log and for the flash."""

import firmware
from chipmcp.base import memory
from firmware import action_log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from chipmcp.hints import Pending

PAGEABLE = True


def read() -> "Iterator[bytes] | Pending":
    size = memory.MODULE // 2 + 250 * len(_page())  # they are all encoded at once
    return _shown() if memory.has_room(size, True) else firmware.patience.when_room(size, _shown)


def _page() -> "list[bytes]":
    return latest(len(action_log.buffer))[-12:]


def _shown() -> "Iterator[bytes]":
    entries = _page()
    if intrusion := action_log.intrusion:
        earlier = [each for each in entries if _uptime(each) <= _uptime(intrusion)]
        entries.insert(len(earlier), intrusion)
    shown = firmware.log_entries.shown
    for index, entry in enumerate(entries):  # now, so that this code can leave before more comes
        entries[index] = shown(entry)
    return map(bytes, entries)


def latest(size: int) -> "list[bytes]":
    """The entries that are whole in that many bytes at the buffer's end, and any that is held."""
    buffer, entries = (
        action_log.buffer,
        [action_log.line(action_log.held)] if action_log.held else [],
    )
    first, end = max(len(buffer) - size, 0), len(buffer)
    while (start := buffer.rfind(b"\n", first, end)) >= 0:
        entries.insert(0, bytes(memoryview(buffer)[start + 1 : end]))
        end = start
    return entries


def _uptime(entry: bytes) -> int:
    return int(entry[1 : entry.find(b",")])
