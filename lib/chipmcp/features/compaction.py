"""Moves tools, resources and prompts from the heap to a file, which then stays open."""

import json
import struct

from .. import features
from ..base.codec import BLOCK, encode
from ..core.catalog import SHELF_ROW

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.catalog import Catalog, Entry
    from ..core.declaration import Argument
    from ..hints import Any, Json, Signature
    from ..server import Server

PAGEABLE = True


def compact(server: "Server", path: str) -> None:
    if server.tools.file:
        raise ValueError("the server is compact already")
    pieces, shelved = shelf_of(server)
    start = sum(map(len, pieces))
    staying = [entry for _, entry in _objects(server) if entry.serial not in shelved]
    file = _holding(path, pieces + [entry.listing for entry in staying])
    copies = {}
    for entry in staying:
        end = start + len(entry.listing)
        entry.listing, start = (start, end), end
        entry.signature = _undescribed(entry.signature, copies)
        if getattr(entry, "output", None):
            entry.output = _undescribed(entry.output, copies)
    handlers = {each: entry.handler for each, entry in shelved.items() if callable(entry.handler)}
    features.shelf.attach(server.tools, file, handlers)
    for catalog in server.catalogs.values():
        catalog.file, catalog.shelves = file, server.tools.shelves
        _let_go(catalog, shelved)


def _objects(server: "Server") -> "list[tuple[Catalog, Any]]":
    """The entries that are not on a shelf, each with its catalog."""
    catalogs = [server.catalogs[kind] for kind in sorted(server.catalogs)]
    return [
        (catalog, entry)
        for catalog in catalogs
        for key, entry in catalog.by_name.items()
        if key != catalog.ready
    ]


def _let_go(catalog: "Catalog", shelved: "dict[int, Entry]") -> None:
    for index, entry in enumerate(catalog.entries):
        if type(entry) is not int and entry.serial in shelved:
            catalog.entries[index] = entry.serial
    by_name = catalog.by_name
    catalog.by_name = {key: by_name[key] for key in by_name if by_name[key].serial not in shelved}


def shelf_of(server: "Server") -> "tuple[list[bytes], dict[int, Entry]]":
    """The pieces of the file that `shelf` reads, and the entries in it, by serial number."""
    count, row_size = server.tools.serial, struct.calcsize(SHELF_ROW)
    names, rows, shelved, texts = [b""] * count, [bytes(row_size)] * count, {}, []
    for catalog, entry in _objects(server):
        if declaration := _declaration(entry):
            names[entry.serial - 1] = features.shelf.indexed(catalog, catalog.key_of(entry.name))
            shelved[entry.serial] = entry
            texts.append((entry, declaration))
    index = b"\n".join([b""] + names + [b""])
    start, records = 2 + len(index) + count * row_size, []
    for entry, declaration in texts:
        sizes = len(entry.listing), len(declaration)
        rows[entry.serial - 1] = struct.pack(SHELF_ROW, start, sizes[0], sizes[1], entry.read_only)
        records += (entry.listing, declaration)
        start += sum(sizes)
    return [len(index).to_bytes(2, "little"), index] + rows + records, shelved


def _declaration(entry: "Any") -> "bytes | None":
    """None for an entry that is large, or that JSON would not give back exactly. It stays."""
    try:
        attributes = _attributes(entry)
        if not callable(entry.handler):
            attributes["handler"] = [entry.handler[0].__name__] + list(entry.handler[1:])
        text = encode(attributes)
    except TypeError:
        return None
    fits = len(text) < BLOCK and len(entry.listing) < 0x10000 and "\n" not in entry.name
    return text if fits and json.loads(text) == attributes else None


def _attributes(thing: "Any") -> "Json":
    """Of an entry or an argument: what a call needs."""
    attributes: "Json" = {}
    if hasattr(thing, "kind"):
        attributes["kind"] = features.shelf.KINDS.index(thing.kind)
    for name, value in thing.__dict__.items():
        if name == "complete" and type(value) is not tuple:
            raise TypeError(name)  # a function, or a list that the program may add to
        if name in ("signature", "output", "children") and not isinstance(value, dict):
            attributes[name] = [_attributes(each) for each in value]
        elif name not in ("description", "listing", "handler", "serial", "kind"):
            attributes[name] = list(value) if type(value) is tuple and name != "default" else value
    return attributes


def _holding(path: str, pieces: "list[bytes]") -> "Any":
    """The open file. It is written only when it would change, which spares the flash."""
    try:
        file = open(path, "rb")
        if all(file.read(len(piece)) == piece for piece in pieces):
            return file
        file.close()
    except OSError:
        pass
    with open(path, "wb") as file:
        for piece in pieces:
            file.write(piece)
    return open(path, "rb")


def _undescribed(signature: "Signature", copies: "dict[Argument, Argument]") -> "Signature":
    """Copies of the declarations without their descriptions. Those that were shared stay so."""
    if isinstance(signature, dict):
        return signature
    for argument in signature:
        if argument not in copies:
            copy = copies[argument] = type(argument)(argument.name)
            for name, value in argument.__dict__.items():
                if name == "children":
                    value = _undescribed(value, copies)
                if name != "description":
                    setattr(copy, name, value)
    return tuple(copies[argument] for argument in signature)
