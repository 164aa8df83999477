"""The parts named in device.toml, and what an app does with them.

Only what changes is in the heap: in `part`, `sensor` and `guards`. What device.toml says of a part
stays on flash, with its tools, and the other modules are paged in to act on it.
Each folder in `types` is one type: its schema.py runs on the computer, its driver.py on the chip.
This file runs before the library is loaded, so that outputs are switched off early.
"""

import json
import sys

import archive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from typing import Any

    from chipmcp import Server
    from firmware.parts.conditions import Comparison
    from firmware.parts.part import Reading

    from . import commands, conditions, confirming, control, objections, readings, restoring, sensor

    Facts = dict[str, Any]  # of one part, from chipmcp_tools.project.parts.description
    Listener = Callable[[Reading], Any]

_package: "Any" = sys.modules[__name__]  # through which the pageable modules are reached

ids: "list[str]" = []
file: "Any" = None  # laid out by chipmcp_tools.release.parts
_start = _size = 0  # of its records

listeners: "list[tuple[str, Listener]]" = []
restore_path = ""
resuming: "list[str]" = []  # the outputs that have yet to return to their last state


async def read(id: str) -> "Reading":
    """A new reading. Raises ToolError if the part has failed."""
    result = _package.readings.read(facts(id, True))
    return result if isinstance(result, dict) else await result


def set(id: str, **arguments: object) -> "Awaitable[Reading]":
    """As the tool `ID_set`, through every guard but `confirm`. A refusal raises ToolError."""
    return drive(id, arguments, "app", True)


async def drive(
    id: str, arguments: "dict[str, Any] | None", who: str, lasting: bool = False
) -> "Reading":
    """`set`, logged under `who`. None means off. `restore` brings back only what is `lasting`."""
    result = _package.commands.carry_out(id, arguments, who, lasting)
    return result if isinstance(result, dict) else await result


def on_change(id: str) -> "Callable[[Listener], Listener]":
    """Decorates a function that takes the new reading, whenever subscribers are told of one."""
    facts(id)  # which refuses a wrong id
    return lambda listener: listeners.append((id, listener)) or listener


def condition(text: str) -> "list[Comparison]":
    """For `part.holds`. Raises ValueError."""
    return _package.conditions.parse(text, {id: facts(id)["fields"] for id in ids})


def facts(id: str, brief: bool = False) -> "Facts":
    """Read from flash. The `brief` ones are enough to read the part or to switch it."""
    if id not in ids:
        raise ValueError("there is no part %s, only %s" % (id, ", ".join(ids)))
    file.seek(_start + (2 * ids.index(id) + brief) * _size)
    return json.loads(file.read(_size))


def make_safe(layout: "dict[str, Any]") -> None:
    """Switch every output off. From then on the guards have them."""
    global ids, file, _start, _size
    if file:
        return
    ids, _start, _size = layout["ids"], layout["start"], layout["size"]
    file = open(archive.folder + "parts.bin", "rb")
    for id in ids:
        if "active" in facts(id, True):
            from firmware.parts.guards import Output

            Output(id)


def install(server: "Server", layout: "dict[str, Any]") -> "list[str]":
    """Offer the parts, after `make_safe` and before any other tool. Returns their ids."""
    from firmware.parts.setup import install

    install(server)
    return ids
