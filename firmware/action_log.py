"""The latest actions. They scroll through one buffer, so logging never splinters the heap.

This is on the path of every tool call, so it only notes the raw facts, as a line of JSON:
[uptime, client, action, result, refused, calls, arguments]. `calls` is 0 for what was no tool call.
`log_entries` makes them fit to be seen, and `history.actions` keeps them on flash.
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

    Facts = tuple[Any, ...]

URI = "device://log"
_SIZE = const(1280)
_LONGEST = const(400)  # bytes of one entry
_BURST_SECONDS = const(60)
_SAVER = "firmware.history.actions"

buffer = bytearray(_SIZE)
intrusion = b""  # the read-only token's latest refused call, which must push no action out
secrets: "list[bytes]" = []  # blanked out wherever they turn up
unsaved = 0  # bytes at the buffer's end that are not on flash; more than it has if some are lost

# Like calls in quick succession, as from a slider. From the third on, only the latest is kept, and
# it is held back until the burst ends. So such a call costs next to nothing.
held: "Facts | bytes | None" = None
_burst: "tuple[object, ...] | None" = None
_calls = _latest = 0


def record(client: str, action: str, result: str = "ok", refused: bool = False) -> None:
    """Add an entry, such as ("device", "pump off", "max_on reached")."""
    end_burst()
    _add((system.uptime, client, action, result, refused, 0, None))
    if system.server:
        system.server.resource_updated(URI)


def on_call(request: "Request", error: "str | None") -> None:
    global intrusion, held, _burst, _calls, _latest
    tool, now = request.tool, system.uptime
    if not tool or (tool.read_only and not error):  # polling must not push the real actions out
        return
    client, arguments = revisions.client_name(request), request.params.get("arguments")
    burst = client, tool.name, error, request.urgent
    if request.peer.read_only:
        intrusion = line((now, client, tool.name, error, True, 1, arguments))
    else:
        if burst != _burst or now - _latest >= _BURST_SECONDS:
            end_burst()
        _burst, _latest, _calls = burst, now, _calls + 1
        facts = (
            now,
            client,
            tool.name,
            error,
            bool(error),
            _calls - 2 if _calls > 2 else 1,
            arguments,
        )
        if _calls > 2:
            held = line(facts) if error or not _are_numbers(arguments) else facts
        else:
            _add(facts)
    request.server.resource_updated(URI)


def _are_numbers(arguments: "Any") -> bool:
    """Anything else could be too large to hold on to."""
    for name in arguments or ():
        if len(name) > 32 or type(arguments[name]) not in (int, float, bool):
            return False
    return True


def end_burst() -> None:
    global held, _calls
    _calls = 0
    if facts := held:
        held = None
        _add(facts)


def line(facts: "Facts | bytes") -> bytes:
    if isinstance(facts, bytes):
        return facts
    text = json.dumps(facts, separators=(",", ":"))
    if len(text) > _LONGEST or len(entry := text.encode()) > _LONGEST:
        entry = firmware.log_entries.shortened(facts, _LONGEST)
    return entry


def _add(facts: "Facts | bytes") -> None:
    global unsaved
    entry = b"\n" + line(facts)
    size = len(entry)
    buffer[:-size] = memoryview(buffer)[size:]
    buffer[-size:] = entry
    unsaved = min(unsaved + size, _SIZE + 1)
    if unsaved > _LONGEST and _SAVER in system.chores:
        system.chores[_SAVER] = 0
        if unsaved >= _SIZE - _LONGEST:  # it cannot wait, since the next entry might push one out
            memory.load(_SAVER).save()
