"""The settings and the device's health, as clients and the console see them."""

import asyncio
import json

from firmware import STATUS_URI, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read(by_part: bool = False) -> "dict[str, Any]":
    report: "Any" = system.state.copy()
    if report:
        report["rgb"] = dict(zip(("red", "green", "blue"), report["rgb"]))
        if by_part:
            report = {"audio": {"volume": report.pop("volume")}, "screen": report}
    report["name"] = system.name
    report["not_connected"] = system.not_connected[:]
    if system.safe_mode:
        report["safe_mode"] = system.safe_mode
    return report


def tool(ctx: "Any") -> "Any":
    # Espressif's smoke test asks for a delay, to have a task that it can cancel.
    delay = ctx.arguments.get("__simulateWorkMs")
    if type(delay) in (int, float) and delay > 0:
        return _later(min(delay, 10000))
    return read(True)


async def _later(milliseconds: float) -> "dict[str, Any]":
    await asyncio.sleep(milliseconds / 1000)
    return read(True)


def prompt(device: str) -> str:
    report = read(True)
    return "Summarise the status of %s in a sentence or two. Its current state: %s" % (
        "this device" if device == "all" else "this device's " + device,
        json.dumps(report.get(device, report)),
    )


def notify() -> bool:
    system.server.list_changed("resources")
    system.server.resource_updated(STATUS_URI)
    return True


def announce(url: str) -> None:
    """Say where the server is, once it has both an address and an open port."""
    system.url = url
    if url and system.address:
        say("ready at " + url % system.address)
