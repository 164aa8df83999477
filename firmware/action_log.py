"""The latest actions, in RAM. Each entry is one short string, whatever the client sent."""

from firmware import system

URI = "device://log"

entries: "list[str]" = []
secrets: "list[str]" = []  # blanked out wherever they turn up


def record(client: str, action: str, result: str = "ok") -> None:
    """Add an entry, such as ("device", "pump off", "max_on reached"). A timer may call this."""
    entry = str(system.uptime)
    for text, length in (client, 24), (action, 80), (result, 64):
        for secret in secrets:
            text = text.replace(secret, "***")
        entry += "\n" + text[:length].replace("\n", " ").strip()
    entries.append(entry)
    del entries[:-16]
    if system.server:
        system.server.resource_updated(URI)
