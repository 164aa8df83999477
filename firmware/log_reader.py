"""The action log, as device://log shows it: with no secrets, and nothing long."""

import json

import firmware
from chipmcp import ToolError
from chipmcp.base import memory
from firmware import action_log, clock, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from chipmcp.hints import Json

    Facts = Sequence[Any]  # as `action_log` lists them

PAGEABLE = True


def read() -> "Iterator[Json]":
    entries = latest(len(action_log.buffer))[-12:]
    size = memory.MODULE // 2 + 250 * len(entries)  # they are all encoded at once
    if not memory.has_room(size, True):
        raise ToolError("The device is short of memory. Try again in a moment.")
    if intrusion := action_log.intrusion:
        earlier = [each for each in entries if _uptime(each) <= _uptime(intrusion)]
        entries.insert(len(earlier), intrusion)
    return map(lambda each: described(cleaned(each), system.uptime - _uptime(each)), entries)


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


def cleaned(entry: bytes) -> "Facts":
    try:
        facts = json.loads(entry)
    except ValueError:  # a client sent a number too large for a float, which MicroPython calls inf
        facts = json.loads(entry.replace(b"inf", b"1e999"))
    return _cleaned(facts, 200)


def shortened(facts: "Facts", size: int) -> bytes:
    """An entry of fewer bytes than that."""
    length = 200
    while len(entry := json.dumps(_cleaned(facts, length)).encode()) >= size:
        length = length * 2 // 3
    return entry


def described(facts: "Facts", ago: int) -> "Json":
    _, client, action, result, refused, calls, arguments = facts
    entry = {
        "time": firmware.timestamps.text(clock.now() - ago),
        "seconds_ago": ago,
        "client": client,
        "action": action,
        "result": result,
        "refused": refused,
        "repeats": calls or 1,
        "kind": "call" if calls else "alert" if action == "alert" else "event",
    }
    if calls:
        entry.update(tool=action, arguments=arguments, action=action + _pairs(arguments))
    return entry


def _cleaned(facts: "Facts", length: int) -> "Facts":
    uptime, client, action, result, refused, calls, arguments = facts
    if calls:
        result = (result or "ok").split(", not ")[0]  # the rest quotes the refused value
        is_ours = action.startswith("self.") and not refused  # so its texts are no passwords
        arguments = _shown(arguments if type(arguments) is dict else {}, 2, length // 32, is_ours)
    client = _text(client if client and type(client) is str else "unknown", min(length, 40))
    return uptime, client, _text(action, length), _text(result, length), refused, calls, arguments


def _text(text: str, length: int) -> str:
    for secret in action_log.secrets:
        text = text.replace(secret.decode(), "***")
    return (text if len(text) <= length else text[: length - 3] + "...").replace("\n", " ")


def _shown(value: "Any", depth: int, count: int, with_text: bool) -> "Any":
    """Numbers and known words. Other text could be anyone's password."""
    if type(value) is dict and depth:
        keys = sorted(value)[:count]
        return {_text(key, 24): _shown(value[key], depth - 1, count, with_text) for key in keys}
    if type(value) is list and depth:
        return [_shown(item, 0, count, with_text) for item in value[:count]]
    if type(value) is str:
        is_word = value in ("light", "dark", "on", "off", "true", "false") or value in system.parts
        is_safe = with_text or is_word or (len(value) < 4 and value.isdigit())
        return _text(value, 24) if is_safe else "..."
    if type(value) is int or type(value) is float:
        is_plain = value - value == 0 and _text(str(value), 32) == str(value)  # finite, no secret
        return value if is_plain else "..."
    return "..." if type(value) in (dict, list) else value


def _pairs(members: "Json") -> str:
    return "".join([" %s=%s" % (key, _written(members[key])) for key in sorted(members)])


def _written(value: "Any") -> str:
    if type(value) is dict:
        return "{%s}" % _pairs(value)[1:]
    if type(value) is list:
        return "[%s]" % ",".join(map(_written, value))
    return ("%g" if type(value) is float else "%s") % value
