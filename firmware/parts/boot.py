"""Switches every output off, before the library is loaded. It is dropped afterwards."""

import sys

import archive
import firmware.parts.connecting  # noqa: F401
from firmware import parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def make_safe(layout: "dict[str, Any]") -> None:
    """From then on the guards have the outputs."""
    parts.ids, parts.start, parts.size = layout["ids"], layout["start"], layout["size"]
    parts.file = open(archive.folder + "parts.bin", "rb")
    for id in parts.ids:
        if "active" in parts.facts(id, True):
            from firmware.parts.guards import Output

            Output(id)
    del sys.modules[parts.connecting.__name__], parts.connecting  # the pager loads it from now on
