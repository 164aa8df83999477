"""Packs what a board needs to know about its parts into a file that it reads as the need arises.

The file begins with the parts' tools, as the library's `shelf` reads them. Then come two records of
JSON for each part, all padded to one size: its facts, and the brief ones that a call needs.
"""

import json
from types import ModuleType
from typing import Any

import chipmcp
from chipmcp.features.compaction import shelf_of
from chipmcp_tools.errors import UserError
from chipmcp_tools.release import routines

Json = dict[str, Any]

NAME = "parts.bin"
APP_URI = "ui://chipmcp/app"
_PACKAGE = ModuleType("firmware.parts")  # a shelf keeps only its name
_BRIEF = ("id", "unit", "states", "bad", "active")
_BRIEF += ("max_on", "min_off", "rivals", "only_if", "restore")
_FULL = (*_BRIEF, "type", "paged", "settings", "traits", "fields")
_FULL += ("arguments", "confirm", "question")


def pack(
    parts: list[Json], panel: bool = True, has_routines: bool = False
) -> tuple[Json | None, dict[str, bytes]]:
    """What config.json says of the parts, and the file that holds the rest."""
    if not parts:
        return None, {}
    server = _server(parts, panel)
    if has_routines:
        routines.add_tools(server)
    pieces, shelved = shelf_of(server)
    for tool in server.tools.entries:
        if tool.serial not in shelved:
            raise UserError(f"the tool {tool.name} has too many arguments, or too long a text.")
    shelf = b"".join(pieces)
    records = [_json(_only(part, keys)) for part in parts for keys in (_FULL, _BRIEF)]
    size = max(map(len, records))
    layout = {"ids": [part["id"] for part in parts], "start": len(shelf), "size": size}
    return layout, {NAME: shelf + b"".join(record.ljust(size) for record in records)}


def listings(parts: list[Json]) -> list[Json]:
    """The parts' tools, as a client is shown them."""
    return [json.loads(tool.listing) for tool in _server(parts, True).tools.entries]


def _server(parts: list[Json], panel: bool) -> chipmcp.Server:
    server = chipmcp.Server("parts", "")
    server.tool(
        "Read every part of the device in one call. A part that has failed has an error.",
        chipmcp.Bool("fresh", "false answers at once, with the latest readings", default=True),
        name="self.get_readings",
        title="All readings",
        read_only=True,
        meta={"ui": {"resourceUri": APP_URI}} if panel else None,
    )((_PACKAGE, "waiting", "for_all"))
    for part in parts:
        for tool in part["tools"]:
            arguments = [
                getattr(chipmcp, kind)(name, text, **options)
                for kind, name, text, options in tool["arguments"]
            ]
            handler = (_PACKAGE, *tool["handler"], _only(part, _BRIEF))
            server.tool(tool["description"], *arguments, **tool["options"])(handler)
    return server


def _only(part: Json, keys: tuple[str, ...]) -> Json:
    return {key: part[key] for key in keys if key in part}


def _json(value: Json) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
