"""Checks any value against its declaration, and converts it."""

from .. import overlays
from ..codec import decode
from ..errors import Invalid, McpError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..arguments import Argument
    from ..hints import Any, Handler, Sequence


def member(argument: "Argument", key: "str | int", value: "Any", strict: bool = False) -> "Any":
    """Check a field or an item. `strict` is for results, in which nothing may need converting."""
    default = argument.default
    if value is None and default is not ... and not (strict and type(key) is int):
        return default.copy() if isinstance(default, (list, dict)) else default
    return inside(key, check, argument, value, strict)


def inside(key: "str | int", checker: "Handler", *details: "Any") -> "Any":
    """Run a check, and add the key to the path of its complaint."""
    try:
        return checker(*details)
    except Invalid as error:
        error.path = ("[%d]" if type(key) is int else ".%s") % key + error.path
        raise


def check(argument: "Argument", given: "Any", strict: bool) -> "Any":
    value, kind, children = given, argument.kind, argument.children
    if type(value) is str and kind is not str and not strict:
        try:  # clients often send a number, list or object as its JSON text
            text = value.encode()
            value = int(text) if text.isdigit() and len(text) < 10 else decode(text, 8)
        except McpError:
            pass
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is float:
        if value - value != 0:
            value = None
        elif kind is int and value % 1 == 0 and value + 1 != value != value - 1:
            value = int(value)  # whole, and small enough that no digit was rounded away
    elif isinstance(value, (tuple, dict)) and type(value) is not dict:
        value = list(value) if isinstance(value, tuple) else dict(value)
    if type(value) is not kind or not argument.allows(value):
        raise overlays.complaints.about(argument, given)
    return _contents(children, value, strict) if children else value


def _contents(children: "Sequence[Argument]", value: "Any", strict: bool) -> "Any":
    if type(value) is list:
        return _items(children[0], value, strict)
    names = [field.name for field in children]
    if value and not strict and not any(name in value for name in names):
        raise Invalid("has none of its fields: %s." % ", ".join(names))
    return {
        field.name: member(field, field.name, value.get(field.name), strict) for field in children
    }


def _items(declared: "Argument", items: "list[Any]", strict: bool) -> "list[Any]":
    kind = declared.kind
    if kind in (int, float) and declared.choices is None and set(map(type, items)) == {kind}:
        low, high = min(items), max(items)  # so a long array of numbers costs three passes in C
        if low * 0 == high * 0 == 0 and declared.allows(low) and declared.allows(high):
            return items
    return [member(declared, index, item, strict) for index, item in enumerate(items)]
