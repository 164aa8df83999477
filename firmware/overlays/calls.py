"""Turns tool calls into entries of the action log, and those into device://log."""

import time

from firmware import action_log, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def on_call(ctx: "Any", name: str, error: "str | None") -> None:
    if error or not ctx.read_only:  # a client that polls must not push the real actions out
        result = error.split(", not ")[0] if error else "ok"  # the rest quotes the refused value
        action = "%s %s" % (name, describe(ctx.arguments, 2))
        action_log.record(ctx.client_name or "unknown", action, result)


def describe(value: "Any", depth: int) -> str:
    """Numbers and a few known words. Other text could be anyone's password."""
    if depth and isinstance(value, dict):
        pairs = zip(range(4), value.items())
        text = " ".join(["%s=%s" % (key, describe(item, depth - 1)) for _, (key, item) in pairs])
        return text if depth > 1 else "{%s}" % text
    if depth and isinstance(value, list):
        return "[%s]" % ",".join([describe(item, 0) for item in value[:4]])
    if isinstance(value, str):
        known = value in ("light", "dark", "on", "off", "true", "false")
        return value if known or (len(value) < 4 and value.isdigit()) else "..."
    return "..." if isinstance(value, (dict, list)) else str(value)


def read() -> "Any":
    # The first piece may be the tail of an entry that has scrolled out.
    stored = [each for each in action_log.buffer.rsplit(b"\0", 12)[1:] if each]
    return map(lambda _: _entry(stored.pop(0)), range(len(stored)))  # each is freed as it is used


def _entry(stored: bytearray) -> "dict[str, Any]":
    uptime, client, action, result = stored.decode().split("\n")
    ago = system.uptime - int(uptime)
    when = time.gmtime(int(time.time()) - ago)[:6]
    return {
        "time": "%d-%02d-%02dT%02d:%02d:%02dZ" % when if when[0] > 2024 else None,
        "seconds_ago": ago,
        "client": client,
        "action": action,
        "result": result,
    }
