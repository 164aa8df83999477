"""Checks [routines.*] with the board's own parser, and finds the time zone."""

import datetime
import difflib
import runpy
import zoneinfo
from typing import Any

import tzlocal

import chipmcp
from chipmcp.core import conversion, failures
from chipmcp_tools import sources
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.parts import conditions
from chipmcp_tools.project.table import Table

Json = dict[str, Any]

UNNAMED_ZONE = "local"  # this computer's, where it has rules but no name
_DEFINITION = runpy.run_path(str(sources.DEVICE / "firmware/routines/definition.py"))
parse, KEYS, LIMIT = _DEFINITION["parse"], _DEFINITION["KEYS"].split(), _DEFINITION["LIMIT"]
_bind = runpy.run_path(str(sources.DEVICE / "firmware/routines/binding.py"))["bind"]


def check_routines(device: Table, parts: list[Json]) -> Json | None:
    """The zone's name and the routines, or None for a board that is to have no routines."""
    zone = _zone(device) if "timezone" in device else None
    tables = device.get("routines", True)
    if tables is False or (tables is True and not parts):
        return None
    if not isinstance(tables, dict | bool):
        device.refuse("routines", "must be false, or a table for each, such as [routines.water]")
    if not parts:
        device.refuse("routines", "need parts to watch and to set, such as [parts.pump]")
    entries: dict[str, Json] = {}
    for name, values in tables.items() if isinstance(tables, dict) else ():
        if name.lower() in entries:
            device.refuse(f"routines.{name}", "is given twice")
        entries[name.lower()] = _checked(name.lower(), values, parts)
    if len(entries) > LIMIT:
        device.refuse("routines", f"has {len(entries)}, and a board takes {LIMIT}")
    return {"timezone": zone or _local_zone(), "entries": entries}


def _checked(name: str, values: Any, parts: list[Json]) -> Json:
    table = Table(values, KEYS, f"routines.{name}")
    keys = {key: _plain(value) for key, value in table.values.items()}
    fields = {part["id"]: part["fields"] for part in parts}
    outputs = {part["id"]: part for part in parts if "arguments" in part}
    try:
        plan = parse(name, keys)
        _bind(
            plan,
            keys,
            list(outputs),
            lambda text: conditions.parse(text, fields),
            lambda id, arguments: _wants_on(outputs[id], arguments),
        )
    except ValueError as error:
        raise UserError(f"device.toml: under [{table.name}], {error}.") from None
    return {"name": name, "keys": keys, "plan": plan}


def _plain(value: Any) -> Any:
    """As JSON. TOML has times of day of its own, such as 06:00:00."""
    match value:
        case list():
            return [_plain(item) for item in value]
        case dict():
            return {key.lower(): _plain(item) for key, item in value.items()}
        case datetime.time() | datetime.date():
            return value.isoformat().removesuffix(":00")
    return value


def _wants_on(output: Json, arguments: Json) -> bool:
    declared = [getattr(chipmcp, kind)(name, **rest) for kind, name, rest in output["arguments"]]
    try:
        conversion.refuse_unknown(arguments, [argument.name for argument in declared])
        checked = conversion.members(declared, arguments, True)
    except chipmcp.ToolError as error:
        raise ValueError(failures.describe(error)) from None
    return any(checked[argument.name] for argument in declared if argument.off is not None)


def _zone(device: Table) -> str:
    names = {name.lower(): name for name in zoneinfo.available_timezones()}
    given = device.text("timezone").strip().replace(" ", "_").lower()
    if given not in names:
        cities = [name for name in names if name.endswith(f"/{given}")]
        close = cities or difflib.get_close_matches(given, names, n=1)
        example = names[close[0]] if close else "Europe/Berlin"
        device.refuse("timezone", f'must be a zone\'s name, such as "{example}"')
    return names[given]


def _local_zone() -> str:
    try:
        return zoneinfo.ZoneInfo(tzlocal.get_localzone_name() or "").key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):
        return UNNAMED_ZONE
