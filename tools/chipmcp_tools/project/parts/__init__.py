"""Checks [parts.*], and works out all that the board needs to know about each part."""

import re
from pathlib import Path
from typing import Any

from chipmcp_tools.errors import UserError
from chipmcp_tools.project.parts import types
from chipmcp_tools.project.parts.description import Description
from chipmcp_tools.project.pins import Pins

CHIP_SENSORS = ("temperature", "rssi", "heap")


def check_parts(table: Any, pins: Pins, project: Path | None = None) -> list[dict[str, Any]]:
    """A `project` may have types of its own."""
    if not isinstance(table, dict):
        raise UserError("device.toml: give each part a table of its own, such as [parts.pump].")
    parts: dict[str, Description] = {}
    for name, values in table.items():
        id = _id(name, values)
        if id in parts:
            raise UserError(f"device.toml: parts.{id} is given twice.")
        parts[id] = _describe(id, values, pins, project)
    _check_pwm(list(parts.values()), pins)
    return [part.config(parts) for part in parts.values()]


def _id(name: str, values: Any) -> str:
    if not isinstance(values, dict):
        raise UserError(f"device.toml: {name!r} must be under a part, such as [parts.pump].")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,23}", name):
        raise UserError(
            f"device.toml: the part {name!r} needs another name: "
            "a letter, then up to 23 letters, digits, _ and -."
        )
    if name.lower() in CHIP_SENSORS:
        raise UserError(f"device.toml: parts.{name} needs another name: the chip has that sensor.")
    return name.lower()


def _describe(id: str, values: dict[str, Any], pins: Pins, project: Path | None) -> Description:
    part = Description(id, values, pins)
    types.describe(part, project)
    part.refuse_unread_keys()
    return part


def _check_pwm(parts: list[Description], pins: Pins) -> None:
    chip = pins.chip
    owners = list(pins.owners.values())
    # One entry for each channel in use. The lights share a timer; the speaker's pitch varies.
    channels: list[int | str] = ["speaker"] * owners.count("pins.speaker")
    channels += [5000] * (owners.count("pins.backlight") + owners.count("pins.rgb"))
    for part in parts:
        channels += part.frequencies
        for what, needed, most in (
            ("outputs", len(channels), chip.pwm_channels),
            ("frequencies", len(set(channels)), chip.pwm_timers),
        ):
            if needed > most:
                problem = f"the {chip.name} has only {most} PWM {what}"
                raise UserError(f"device.toml: parts.{part.id} is one too many: {problem}.")
