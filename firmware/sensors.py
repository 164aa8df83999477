"""The sensors that every chip has, and device://system."""

import sys

import esp32

import firmware
from chipmcp import ToolError
from chipmcp.base import memory
from firmware import VERSION, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable

    from chipmcp.hints import Json
    from firmware.parts.part import Reading

PAGEABLE = True


def _rssi() -> "int | None":
    try:
        return system.wlan.status("rssi") if system.wlan else None
    except OSError:  # not connected
        return None


def report() -> "Json":
    free = memory.tidy()
    return {
        "name": system.name,
        "chip": getattr(sys.implementation, "_machine", sys.platform),
        "versions": {
            "firmware": VERSION,
            sys.implementation.name: "%d.%d.%d" % sys.implementation.version[:3],
        },
        "uptime_s": system.uptime,
        "free_heap": free,
        "heap": {"budget": memory.budget, "used": memory.budget - free, "free": free},
        "network_heap": dict(zip(("free", "largest", "lowest"), memory.network())),
        "reset_cause": system.reset_cause,
        "address": system.address,
        "rssi": _rssi(),
        "safe_mode": system.safe_mode,
    }


def read(id: str) -> "Reading | Awaitable[Reading] | None":
    if id == "temperature":
        unit = "°C"
        if hasattr(esp32, "mcu_temperature"):
            value = esp32.mcu_temperature()  # pyright: ignore[reportAttributeAccessIssue]
        else:  # the classic ESP32, in whole degrees Fahrenheit
            value = round((esp32.raw_temperature() - 32) / 1.8)
    elif id == "rssi":
        value, unit = _rssi(), "dBm"
        if value is None:
            raise ToolError("There is no signal strength: Wi-Fi is not connected.")
    elif id == "heap":
        value, unit = memory.tidy(), "bytes"
    elif system.parts and (id in system.parts or id == "_all"):
        return firmware.parts.readings.resource(id)
    else:
        return None
    return {"uri": "device://sensors/" + id, "value": value, "unit": unit}
