"""Tools, resources and prompts in a file. Each costs the heap only its name and its serial number.

The file holds the size of the names, in two bytes; the names, by serial number, each between two
newlines; a row for each name, which `Catalog.row` reads; and each one's listing and declaration.
`compaction` writes it. The tool that was asked for last stays ready, as an object.
"""

import json
import sys

from ..core.catalog import Entry
from ..core.declaration import Argument
from .tools import Tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.catalog import Catalog
    from ..hints import Any, Json

PAGEABLE = True

KINDS = (int, float, bool, str, list, dict)


def attach(catalog: "Catalog", file: "Any", handlers: "dict[int, Any]") -> None:
    """Give the tools' catalog a shelf. One that was made beforehand must come before any entry."""
    file.seek(0)
    names = file.read(int.from_bytes(file.read(2), "little"))
    catalog.shelves += ([file, names, handlers],)
    if not catalog.serial:
        catalog.serial = names.count(b"\n") - 1
        catalog.entries += range(1, catalog.serial + 1)


def indexed(catalog: "Catalog", key: str) -> bytes:
    """A name as a shelf has it. The number tells a tool from a prompt of the same name."""
    return b"%d%s" % (len(catalog.kind), key.encode())


def take(catalog: "Catalog", key: str) -> "Entry | None":
    """The entry of that name. A tool is then the one that is ready."""
    line = b"\n%s\n" % indexed(catalog, key)
    for _, names, _ in () if "\n" in key else catalog.shelves:
        if (at := names.find(line)) >= 0:
            entry = fetch(catalog, names.count(b"\n", 0, at + 1))
            if isinstance(entry, Tool):
                catalog.by_name.pop(catalog.ready, None)
                catalog.by_name[key], catalog.ready = entry, key
            return entry
    return None


def fetch(catalog: "Catalog", serial: int) -> Entry:
    (file, _, handlers), start, listing_size, size, _ = catalog.row(serial)
    file.seek(start + listing_size)
    entry = _restored(Tool() if catalog.kind == b"tools" else Entry(), json.loads(file.read(size)))
    entry.serial = serial
    if serial in handlers:
        entry.handler = handlers[serial]
    else:
        entry.handler = (sys.modules[entry.handler[0]],) + tuple(entry.handler[1:])
    return entry


def _restored(thing: "Any", attributes: "Json") -> "Any":
    for name, value in attributes.items():
        if name == "kind":
            value = KINDS[value]
        elif name in ("signature", "output", "children") and type(value) is list:
            value = [_restored(Argument(), each) for each in value]
        setattr(thing, name, value)
    return thing
