"""Declared arguments. One declaration gives the JSON Schema, the check and the completions."""

from builtins import dict, int, isinstance, type

from . import overlays

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Json, Sequence, Signature


class Argument:
    kind: type

    # An instance stores only the options that it was given, which saves heap.
    description = ""
    children: "Sequence[Argument]" = ()
    min: "Any" = None
    max: "Any" = None
    choices: "Any" = None
    complete: "Any" = None
    header: "str | None" = None
    default: "Any" = ...  # while the argument is required

    def __init__(
        self, name: str = "", description: str = "", *children: "Argument", **options: "Any"
    ) -> None:
        """Options: min, max, choices, default, complete, header."""
        self.name = name
        if description:
            self.description = description
        if children:
            self.children = children
        for option in options:
            if getattr(Argument, option, 0) not in (None, ...):  # the options default to these
                raise TypeError(option)
            setattr(self, option, options[option])

    def allows(self, value: "Any") -> bool:
        """Whether a value of the right type is among the choices and within the bounds."""
        low, high, choices = self.min, self.max, self.choices
        size = value if type(value) is int or isinstance(value, (float, bool)) else len(value)
        return (
            (choices is None or value in choices)
            and (low is None or size >= low)
            and (high is None or size <= high)
        )


class Int(Argument):
    kind = int


class Float(Argument):
    kind = float


class Bool(Argument):
    kind = bool


class Str(Argument):
    kind = str


class Array(Argument):
    kind = list


class Object(Argument):
    kind = dict


def members(signature: "Signature", given: "Json") -> "Json":
    """Each declared value, checked or defaulted. Raises Invalid."""
    if isinstance(signature, dict):
        return overlays.raw_schema.members(signature, given)
    checked = {}
    for argument in signature:
        name, kind = argument.name, argument.kind
        value = given.get(name)
        plain = type(value) is kind and (kind is int or kind is str or kind is bool)
        if not (plain and argument.allows(value)):
            value = overlays.conversion.member(argument, name, value)
        checked[name] = value
    return checked
