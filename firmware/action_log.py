"""The latest actions. They scroll through one buffer, so logging never splinters the heap.

This is on the path of every tool call, so it only notes the raw facts, as a line of JSON:
[uptime, client, action, result, refused, calls, arguments]. `calls` is 0 for what was no tool call.
`log_reader` makes them fit to be seen, and `history.actions` keeps them on flash.
"""

import json

from micropython import const

import firmware
from chipmcp import revisions
from chipmcp.base import memory
from firmware import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from chipmcp.core.request import Request

URI = "device://log"
_SIZE = const(1280)
_LONGEST = const(400)  # bytes of one entry
_BURST_SECONDS = const(60)
_SAVER = "firmware.history.actions"

buffer = bytearray(_SIZE)
intrusion = b""  # the read-only token's latest refused call, which must push no action out
secrets: "list[bytes]" = []  # blanked out wherever they turn up
unsaved = 0  # bytes at the buffer's end that are not on flash; more than it has if some are lost

# Like calls in quick succession, as from a slider. From the third on, they share one entry.
_burst: "tuple[object, ...] | None" = None
_calls = _latest = 0


def record(client: str, action: str, result: str = "ok", refused: bool = False) -> None:
    """Add an entry, such as ("device", "pump off", "max_on reached")."""
    global _burst
    _burst = None
    _add(_entry((system.uptime, client, action, result, refused, 0, None)), 0)


def on_call(request: "Request", error: "str | None") -> None:
    global intrusion, _burst, _calls, _latest
    tool, now = request.tool, system.uptime
    if not tool or (tool.read_only and not error):  # polling must not push the real actions out
        return
    client, arguments = revisions.client_name(request), request.params.get("arguments")
    if request.peer.read_only:
        intrusion = _entry((now, client, tool.name, error, True, 1, arguments))
        system.server.resource_updated(URI)
        return
    burst = client, tool.name, error, request.urgent
    _calls = _calls + 1 if burst == _burst and unsaved and now - _latest < _BURST_SECONDS else 1
    _burst, _latest = burst, now
    entry = _entry((now, client, tool.name, error, bool(error), max(_calls - 2, 1), arguments))
    _add(entry, _SIZE - buffer.rfind(b"\n") if _calls > 3 else 0)


def _entry(facts: "tuple[Any, ...]") -> bytes:
    text = json.dumps(facts, separators=(",", ":"))
    if len(text) > _LONGEST or len(entry := text.encode()) > _LONGEST:
        entry = firmware.log_reader.shortened(facts, _LONGEST)
    return b"\n" + entry


def _add(entry: bytes, replaced: int) -> None:
    """The entry takes the place of that many bytes at the buffer's end."""
    global unsaved
    entry += b" " * (replaced - len(entry))
    if growth := len(entry) - replaced:
        buffer[:-growth] = memoryview(buffer)[growth:]
        unsaved = min(unsaved + growth, _SIZE + 1)
    buffer[-len(entry) :] = entry
    if unsaved > _LONGEST and _SAVER in system.chores:
        system.chores[_SAVER] = 0
        if unsaved >= _SIZE - _LONGEST:  # it cannot wait, since the next entry might push one out
            memory.load(_SAVER).save()
    if system.server:
        system.server.resource_updated(URI)
