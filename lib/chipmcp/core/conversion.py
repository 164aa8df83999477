"""Checks any value against its declaration, and converts it."""

from .. import core
from ..base.codec import copied, decode, encode
from ..base.errors import Invalid, McpError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Handler, Iterable, Json, Sequence
    from .declaration import Argument

PAGEABLE = True

_ADDED_BY_CLIENTS = ("toolCallId", "sessionId", "action", "chatInput")


def members(
    fields: "Sequence[Argument]", given: "Json", acts: bool, strict: bool = False
) -> "Json":
    """`strict` is for results, in which nothing may need converting."""
    checked, left_out = {}, False
    for field in fields:
        value = given.get(field.name)
        left_out = left_out or _is_absent(field, value, strict)
        checked[field.name] = member(field, field.name, value, acts, strict)
    if acts and left_out:
        refuse_unknown(given, [field.name for field in fields])
    return checked


def refuse_unknown(given: "Iterable[str]", known: "list[str]") -> None:
    """Call it when an optional argument was left out, since an unknown name may stand for that."""
    for name in given:
        if not (name in known or name in _ADDED_BY_CLIENTS or name.startswith("_")):
            error = Invalid("is unknown, so nothing ran. The names are: %s." % ", ".join(known))
            error.path = "." + name[:40]
            raise error


def member(
    argument: "Argument", key: "str | int", value: "Any", acts: bool = False, strict: bool = False
) -> "Any":
    """Check a field or an item."""
    if argument.default is not ... and _is_absent(argument, value, strict):
        if not (strict and type(key) is int):  # a result's array has no gaps
            return copied(argument.default)
    return inside(key, check, argument, value, acts, strict)


def _is_absent(argument: "Argument", value: "Any", strict: bool) -> bool:
    """Forms send "" for a field that was left empty."""
    return value is None or (value == "" and argument.kind is not str and not strict)


def inside(key: "str | int", function: "Handler", *arguments: "Any") -> "Any":
    """Run a check, and add the key to the path of its complaint."""
    try:
        return function(*arguments)
    except Invalid as error:
        error.path = ("[%d]" if type(key) is int else ".%s") % key + error.path
        raise


def check(argument: "Argument", given: "Any", acts: bool = False, strict: bool = False) -> "Any":
    kind, children = argument.kind, argument.children
    value = _converted(given if strict else _unquoted(given, kind), kind)
    if type(value) is not kind or not argument.allows(value):
        # A chip reads some of the floats that it has listed back with their last bit changed.
        for listed in (argument.min, argument.max) + tuple(argument.choices or ()):
            if type(listed) is type(value) is kind is float and value == decode(encode(listed), 1):
                return listed
        raise core.complaints.about(argument, given)
    if not children:
        return value
    if kind is list:
        return _items(children[0], value, acts, strict)
    if value and not strict and not any(field.name in value for field in children):
        raise Invalid("has none of its fields: %s." % ", ".join(field.name for field in children))
    return members(children, value, acts, strict)


def _unquoted(value: "Any", kind: type) -> "Any":
    """Clients often send a number, list or object as its JSON text."""
    if type(value) is not str or kind is str:
        return value
    data = value.encode()
    try:
        return int(data) if data.isdigit() and len(data) < 10 else decode(data, 8)
    except McpError:
        return value


def _converted(value: "Any", kind: type) -> "Any":
    """The value as that kind, where nothing is lost by it."""
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is float:
        if value - value != 0:  # infinite, or not a number
            return None
        is_exact = value % 1 == 0 and value + 1 != value != value - 1  # no digit was rounded away
        return int(value) if kind is int and is_exact else value
    if isinstance(value, tuple):
        return list(value)
    return dict(value) if isinstance(value, dict) and type(value) is not dict else value


def _items(argument: "Argument", items: "list[Any]", acts: bool, strict: bool) -> "list[Any]":
    kind = argument.kind
    if kind in (int, float) and argument.choices is None and set(map(type, items)) == {kind}:
        low, high = min(items), max(items)  # so a long array of numbers costs three passes in C
        if low * 0 == high * 0 == 0 and argument.allows(low) and argument.allows(high):
            return items
    return [member(argument, index, item, acts, strict) for index, item in enumerate(items)]
