"""The latest actions, in RAM. Each entry is one short string, whatever the client sent."""

import time

from firmware import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from chipmcp import Server

URI = "device://log"
SIZE = 16

_entries: "list[str]" = []
_secrets: "list[str]" = []
_server: "Server | None" = None


def install(server: "Server", secrets: "list[str]") -> None:
    """Log the server's tool calls, with `secrets` blanked out wherever they turn up."""
    global _server, _secrets
    _server, _secrets = server, secrets
    server.on_call(_on_call)


def record(client: str, action: str, result: str = "ok") -> None:
    """Add an entry, such as ("device", "pump off", "max_on reached")."""
    _entries.append(
        "%d\n%s\n%s\n%s" % (system.uptime, _clip(client, 24), _clip(action, 80), _clip(result, 64))
    )
    del _entries[:-SIZE]
    if _server:
        _server.resource_updated(URI)


def read() -> "list[dict[str, Any]]":
    now = int(time.time())
    clock_is_set = time.gmtime(now)[0] > 2024
    log = []
    for entry in _entries[:]:
        uptime, client, action, result = entry.split("\n")
        ago = system.uptime - int(uptime)
        when = "%d-%02d-%02dT%02d:%02d:%02dZ" % time.gmtime(now - ago)[:6] if clock_is_set else None
        log.append(
            {"time": when, "seconds_ago": ago, "client": client, "action": action, "result": result}
        )
    return log


def _on_call(ctx: "Any", name: str, error: "str | None") -> None:
    # A client that polls must not push the real actions out.
    if error or not getattr(ctx, "read_only", False):
        result = error.split(", not ")[0] if error else "ok"  # the rest quotes the refused value
        record(ctx.client_name or "unknown", "%s %s" % (name, _show(ctx.arguments, 2)), result)


def _show(value: "Any", depth: int) -> str:
    """Numbers and a few known words. Other text could be anyone's password."""
    if depth and isinstance(value, dict):
        pairs = zip(range(4), value.items())
        text = " ".join(["%s=%s" % (key, _show(item, depth - 1)) for _, (key, item) in pairs])
        return text if depth > 1 else "{%s}" % text
    if depth and isinstance(value, list):
        return "[%s]" % ",".join([_show(item, 0) for item in value[:4]])
    if isinstance(value, str):
        known = value in ("light", "dark", "on", "off", "true", "false")
        return value if known or (len(value) < 4 and value.isdigit()) else "..."
    return "..." if isinstance(value, (dict, list)) else str(value)


def _clip(text: str, length: int) -> str:
    for secret in _secrets:
        text = text.replace(secret, "***")
    return text[:length].replace("\n", " ").strip()
