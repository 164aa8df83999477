"""The settings and the device's health, as clients see them."""

import json

import firmware
from firmware import STATUS_URI, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.context import Context
    from chipmcp.hints import Json, Pending

PAGEABLE = True


def read(by_part: bool = False) -> "Json":
    report: "Json" = {"not_connected": []}
    if system.has_builtin_tools:
        report = dict(firmware.builtin.state, not_connected=firmware.builtin.not_connected[:])
        report["rgb"] = dict(zip(("red", "green", "blue"), report["rgb"]))
        if by_part:
            audio, missing = {"volume": report.pop("volume")}, report.pop("not_connected")
            report = {"audio": audio, "screen": report, "not_connected": missing}
    report.update(name=system.name)
    if system.safe_mode:
        report.update(safe_mode=system.safe_mode)
    if system.dead_task:
        report.update(dead_task=system.dead_task)
    readings = [(id, part.reading) for id, part in system.parts.items()]
    if failed := [id for id, reading in readings if reading and isinstance(reading, str)]:
        report.update(failed_parts=sorted(failed))
    return report


def tool(ctx: "Context") -> "Json | Pending":
    # Espressif's smoke test asks for a delay, to have a task that it can cancel.
    delay = ctx.arguments.get("__simulateWorkMs", 0)
    if type(delay) in (int, float) and delay > 0:
        return firmware.late_status.after(min(delay, 10000) / 1000)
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
