"""The latest actions. They scroll through one buffer, so logging never splinters the heap."""

from firmware import system

URI = "device://log"

buffer = bytearray(1280)  # each entry is a zero byte, then its fields, one a line
secrets: "list[str]" = []  # blanked out wherever they turn up


def record(client: str, action: str, result: str = "ok") -> None:
    """Add an entry, such as ("device", "pump off", "max_on reached"). A timer may call this."""
    entry = "\0%d" % system.uptime
    for text, length in (client, 24), (action, 80), (result, 64):
        for secret in secrets:
            text = text.replace(secret, "***")
        text = text if len(text) <= length else text[: length - 3] + "..."
        entry += "\n" + text.replace("\n", " ").replace("\0", " ").strip()
    data = entry.encode()
    buffer[: -len(data)] = memoryview(buffer)[len(data) :]
    buffer[-len(data) :] = data
    if system.server:
        system.server.resource_updated(URI)
