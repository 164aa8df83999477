"""Makes the sensors, and offers every part's tools. It is dropped afterwards."""

import asyncio
import sys

from chipmcp import Server, features
from chipmcp.base import memory
from firmware import parts, system
from firmware.parts import part as shared

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.guards import Output
    from firmware.parts.sensor import Sensor


def install(server: Server) -> "list[str]":
    """After `boot`, and before anything else is registered. Returns the parts' ids."""
    features.shelf.attach(server.tools, parts.file, {})
    for id in parts.ids:
        system.parts[id] = part = _part(id)
        shared.steppers.append(part)
    parts.restoring.begin()
    system.tasks.append(asyncio.create_task(shared.watch()))
    _drop_code()
    return parts.ids


def _part(id: str) -> "Output | Sensor":
    """A board loads only the kinds of part that it has."""
    memory.tidy()  # so that what lasts lands in the lowest gaps
    if "active" in parts.facts(id, True):
        from firmware.parts.guards import outputs

        (part,) = [output for output in outputs if output.id == id]
    else:
        from firmware.parts.sensor import Sensor

        part = Sensor(id)
    for name, value in parts.facts(id)["traits"].items():
        if value != getattr(part, name):
            setattr(part, name, value)
    return part


def _drop_code() -> None:
    """Of the drivers, leave only what each one's `connect` returned, unless one is still to run."""
    for kind in {type(part) for part in system.parts.values()} | {shared.Part}:
        kind.__init__ = None  # every part has been made  # pyright: ignore
    if "firmware.parts.i2c" in sys.modules:  # by a driver's import, which the pager did not see
        memory.load("firmware.parts.i2c")
    if all(part.driver for part in system.parts.values()):
        for name in list(sys.modules):
            if name.startswith("firmware.parts.types"):
                sys.modules.pop(name).__dict__.pop("connect", None)
        parts.__dict__.pop("types", None)
