"""Values that a person types, read as the JSON that a schema asks for."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import typer

from chipmcp_tools.errors import UserError
from chipmcp_tools.gateway.caller import Json
from chipmcp_tools.gateway.failures import harmless


def parse(pairs: Sequence[str], schema: Json) -> Json:
    """Read `key=value` words. A board ignores unknown keys, so a misspelt one is refused here."""
    properties = _fields(schema)
    values = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise UserError(f"write an argument as key=value, not {pair!r}")
        if key not in properties:
            key = next((known for known in properties if known.lower() == key.lower()), key)
        if key not in properties and not is_open(schema):
            offered = harmless(", ".join(properties)) or "none"
            raise UserError(f"no argument is named {key}. It takes: {offered}")
        if key in values:
            raise UserError(f"{key} is given twice")
        values[key] = typed(text, properties.get(key))
    return values


def typed(text: str, schema: Any) -> Any:
    """Text stays text where the schema allows it. Elsewhere it is JSON, if it reads as JSON."""
    types = types_of(schema)
    if "string" in types:
        return text
    try:
        value = json.loads(text.lower() if "boolean" in types else text)
        json.dumps(value, allow_nan=False)  # NaN and 1e999 would be sent as null, which is "unset"
        return value
    except (ValueError, RecursionError):
        return text  # the board says what it wanted


def describe(schema: Json) -> Iterator[str]:
    for name, field in _fields(schema).items():
        optional = "" if name in _names(schema, "required") else " (optional)"
        yield f"{name}={_shape(field)}{optional}  {field.get('description', '')}".rstrip()


def prompt(schema: Json) -> Json | None:
    """Fill in a form at the terminal. None means that the user declined."""
    fields = _fields(schema)
    if not fields:
        return {} if typer.confirm("Go ahead?", err=True) else None
    content = {}
    for name, field in fields.items():
        label = harmless(f"{name} {_shape(field)}")
        if field.get("type") == "boolean":
            content[name] = typer.confirm(harmless(name), err=True)
        elif text := typer.prompt(label, "", show_default=False, err=True):
            content[name] = typed(text, field)
        elif name in _names(schema, "required"):
            return None
    return content


def agree(schema: Json) -> Json | None:
    """Say yes to a form. None if it needs more than a yes and its own defaults."""
    content = {
        name: True if field.get("type") == "boolean" else field["default"]
        for name, field in _fields(schema).items()
        if field.get("type") == "boolean" or "default" in field
    }
    return content if content.keys() >= set(_names(schema, "required")) else None


def is_open(schema: Json) -> bool:
    """Whether a tool takes arguments that it does not declare."""
    return bool(schema.get("additionalProperties")) or "properties" not in schema


def types_of(schema: Any) -> list[str]:
    inner = [name for choice in _member(schema, "anyOf", list) for name in types_of(choice)]
    declared = _member(schema, "type", str)
    return ([declared] if declared else _names(schema, "type")) + inner


def _member(schema: Any, key: str, kind: type) -> Any:
    """A server may list any JSON as a schema. What is of the wrong kind counts as left out."""
    value = schema.get(key) if isinstance(schema, dict) else None
    return value if isinstance(value, kind) else kind()


def _names(schema: Json, key: str) -> list[str]:
    return [name for name in _member(schema, key, list) if isinstance(name, str)]


def _fields(schema: Json) -> dict[str, Json]:
    properties = _member(schema, "properties", dict)
    return {name: _member(properties, name, dict) for name in properties}


def _shape(field: Json) -> str:
    if choices := _member(field, "enum", list):
        return "|".join(map(str, choices))
    if "minimum" in field and "maximum" in field:
        return f"{field['minimum']}..{field['maximum']}"
    if "properties" in field:
        return "{" + ",".join(f'"{name}":...' for name in _fields(field)) + "}"
    return f"<{'|'.join(types_of(field)) or 'any'}>"
