"""Tools that are kept in a file, so that each costs the heap only its name and its serial number.

The file holds the size of the names, in two bytes; the names, by serial number, each between two
newlines; a row for each name, which `Catalog.row` reads; and each tool's listing and declaration.
`compaction` writes it. The tool that was asked for last stays ready, as an object.
"""

import json
import sys

from ..core.declaration import Argument
from .tools import Tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.catalog import Catalog
    from ..hints import Any, Json

PAGEABLE = True

KINDS = (int, float, bool, str, list, dict)


def attach(catalog: "Catalog", file: "Any", handlers: "dict[int, Any]") -> None:
    """Offer a file's tools. One that was made beforehand must come before any other tool."""
    file.seek(0)
    names = file.read(int.from_bytes(file.read(2), "little"))
    catalog.shelves += ((file, names, handlers),)
    if not catalog.serial:
        catalog.serial = names.count(b"\n") - 1
        catalog.entries += range(1, catalog.serial + 1)


def take(catalog: "Catalog", key: str) -> "Tool | None":
    """The tool of that name, which is then the one that is ready."""
    for _, names, _ in catalog.shelves if key and "\n" not in key else ():
        at = names.find(b"\n%s\n" % key.encode())
        if at >= 0 and (serial := names.count(b"\n", 0, at + 1)) in catalog.entries:
            tool = fetch(catalog, serial)
            catalog.by_name.pop(catalog.ready, None)
            catalog.by_name[key], catalog.ready = tool, key
            return tool
    return None


def fetch(catalog: "Catalog", serial: int) -> Tool:
    (file, _, handlers), start, listing_size, size, _ = catalog.row(serial)
    file.seek(start + listing_size)
    tool = _restored(Tool(), json.loads(file.read(size)))
    tool.serial = serial
    tool.handler = handlers.get(serial) or (sys.modules[tool.handler[0]],) + tuple(tool.handler[1:])
    return tool


def _restored(thing: "Any", attributes: "Json") -> "Any":
    for name, value in attributes.items():
        if name == "kind":
            value = KINDS[value]
        elif name in ("signature", "output", "children") and type(value) is list:
            value = [_restored(Argument(), each) for each in value]
        setattr(thing, name, value)
    return thing
