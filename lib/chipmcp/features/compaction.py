"""Moves tools, and what only listings need, from the heap to a file, which then stays open."""

import json
import struct

from .. import features
from ..base.codec import BLOCK, encode
from ..core.catalog import SHELF_ROW

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.catalog import Catalog
    from ..core.declaration import Argument
    from ..hints import Any, Json, Signature
    from ..server import Server
    from .tools import Tool

PAGEABLE = True


def compact(server: "Server", path: str) -> None:
    tools = server.tools
    if tools.file:
        raise ValueError("the server is compact already")
    pieces, shelved = shelf_of(tools)
    start = sum(map(len, pieces))
    staying = [
        entry
        for kind in sorted(server.catalogs)
        for entry in server.catalogs[kind].entries
        if type(entry) is not int and not (kind == "tools" and entry.serial in shelved)
    ]
    file = _holding(path, pieces + [entry.listing for entry in staying])
    copies = {}
    for entry in staying:
        end = start + len(entry.listing)
        entry.listing, start = (start, end), end
        entry.signature = _undescribed(entry.signature, copies)
        if getattr(entry, "output", None):
            entry.output = _undescribed(entry.output, copies)
    for catalog in server.catalogs.values():
        catalog.file = file
    _let_go(tools, file, shelved)


def _let_go(tools: "Catalog", file: "Any", shelved: "dict[int, Tool]") -> None:
    handlers = {each: tool.handler for each, tool in shelved.items() if callable(tool.handler)}
    features.shelf.attach(tools, file, handlers)
    tools.entries = [
        entry.serial if type(entry) is not int and entry.serial in shelved else entry
        for entry in tools.entries
    ]
    tools.by_name = {key: tool for key, tool in tools.by_name.items() if tool.serial not in shelved}


def shelf_of(tools: "Catalog") -> "tuple[list[bytes], dict[int, Tool]]":
    """The pieces of the file that `shelf` reads, and the tools in it, by serial number."""
    names, rows = [b""] * tools.serial, [bytes(struct.calcsize(SHELF_ROW))] * tools.serial
    shelved, texts = {}, []
    for tool in tools.entries:
        if type(tool) is not int and (declaration := _declaration(tool)):
            names[tool.serial - 1] = tools.key_of(tool.name).encode()
            shelved[tool.serial] = tool
            texts.append((tool, declaration))
    index = b"\n".join([b""] + names + [b""])
    start, records = 2 + len(index) + sum(map(len, rows)), []
    for tool, declaration in texts:
        sizes = len(tool.listing), len(declaration)
        rows[tool.serial - 1] = struct.pack(SHELF_ROW, start, sizes[0], sizes[1], tool.read_only)
        records += (tool.listing, declaration)
        start += sum(sizes)
    return [len(index).to_bytes(2, "little"), index] + rows + records, shelved


def _declaration(tool: "Any") -> "bytes | None":
    """None for a tool that is large, or that JSON would not give back exactly. It stays."""
    attributes = _attributes(tool)
    if not callable(tool.handler):
        attributes["handler"] = [tool.handler[0].__name__] + list(tool.handler[1:])
    try:
        text = encode(attributes)
    except TypeError:  # it has a function that completes, say
        return None
    is_small = len(text) < BLOCK and len(tool.listing) < 0x10000
    return text if is_small and json.loads(text) == attributes else None


def _attributes(thing: "Any") -> "Json":
    """Of a tool or an argument: what a call needs."""
    attributes = {"kind": features.shelf.KINDS.index(thing.kind)} if hasattr(thing, "kind") else {}
    for name, value in thing.__dict__.items():
        if name in ("signature", "output", "children") and not isinstance(value, dict):
            attributes[name] = [_attributes(each) for each in value]
        elif name not in ("description", "listing", "handler", "serial"):
            attributes[name] = list(value) if name == "choices" and type(value) is tuple else value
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
