"""The parts named in device.toml, and what an app does with them.

Only what changes is in the heap: in `part`, `sensor` and `guards`. What device.toml says of a part
stays on flash, with its tools, and the other modules are paged in to act on it.
Each folder in `types` is one type: its schema.py runs on the computer, its driver.py on the chip.
`boot` runs before the library is loaded, so that outputs are switched off early.
"""

import json
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from machine import I2C, Pin, SoftI2C

    from . import (
        api,
        commands,
        conditions,
        confirming,
        connecting,
        control,
        i2c,
        objections,
        overview,
        readings,
        restoring,
        sensor,
        waiting,
    )
    from .api import condition, on_change, read, set
    from .part import Reading

    Facts = dict[str, Any]  # of one part, from chipmcp_tools.project.parts.description
    Listener = Callable[[Reading], Any]

DRIVER = "firmware.parts.types.%s.driver"

ids: "list[str]" = []
file: "Any" = None  # laid out by chipmcp_tools.release.parts
start = size = 0  # of its records

listeners: "list[tuple[str, Listener]]" = []
buses: "dict[int, tuple[I2C | SoftI2C, Pin]]" = {}  # by SDA, each with that line
resuming: "list[str]" = []  # the outputs that have yet to return to their last state


def facts(id: str, brief: bool = False) -> "Facts":
    """Read from flash. The `brief` ones are enough to read the part or to switch it."""
    if id not in ids:
        raise ValueError("there is no part %s, only %s" % (id, ", ".join(ids)))
    file.seek(start + (2 * ids.index(id) + brief) * size)
    return json.loads(file.read(size))


def __getattr__(name: str) -> "Any":
    """A module loads on first use, and so does `api`, whose functions pass for this package's."""
    if name in "read set on_change condition".split():
        return getattr(sys.modules[__name__].api, name)
    from chipmcp.base.memory import pager

    return pager(__name__)(name)
