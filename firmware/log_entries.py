"""Makes an entry of the action log fit to be seen: with no secrets, and nothing long."""

import json

import firmware
from firmware import action_log, clock, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from chipmcp.hints import Json

    Facts = Sequence[Any]  # as `action_log` lists them

PAGEABLE = True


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


def shown(entry: bytes) -> bytes:
    facts = cleaned(entry)
    return described(facts, system.uptime - facts[0])


def described(facts: "Facts", ago: int) -> bytes:
    """As JSON. What has been cleaned needs none of `encode`'s checks, which cost a module."""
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
    return json.dumps(entry, separators=(",", ":")).encode()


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
