"""Declares device://alerts, and takes up what is waiting. Dropped after start-up."""

from chipmcp import Server
from firmware import alerts, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json


def install(server: Server, secrets: "Json") -> None:
    server.resource(
        "device://alerts",
        "The latest alerts, oldest first, and whether each was delivered.",
        name="device.alerts",
        mime_type="application/json",
    )((alerts, "queue", "read"))
    if url := secrets.get("alert_url"):
        import chipmcp.http.outgoing  # noqa: F401 (it stays, so it is counted at boot)

        if login := secrets.get("alert_login"):
            url = url[: url.index("//") + 2] + url.partition("@")[2]
            alerts.login = b"Authorization: Basic %s\r\n" % login.encode()
        alerts.url = url
        system.chores["firmware.alerts.delivery"] = 0
    if system.safe_mode:
        alerts.queue.send("device", "In safe mode, with all outputs off: " + system.safe_mode, {})
