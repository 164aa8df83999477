"""Declared arguments. One declaration gives the JSON Schema, the check and the completions."""

from collections import OrderedDict

from .decoding import decode
from .encoding import encode, present
from .errors import McpError, ToolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Json, Sequence


class Invalid(ToolError):
    """A value that does not fit its declaration. `path` grows as the error travels outward."""

    path = ""

    def explain(self, what: str) -> str:
        return "Invalid %s: %s %s" % (what, self.path.lstrip(".") or "it", self.args[0])


class Argument:
    kind = ""  # the JSON Schema type
    bounds = ("minimum", "maximum", "")  # the keywords for min and max, and their unit

    # An instance stores only the options that it was given, which saves heap.
    children: "Sequence[Argument]" = ()
    description = min = max = choices = complete = header = default = None  # type: Any
    required = True

    def __init__(
        self, name: str = "", description: str = "", *children: "Argument", **options: "Any"
    ) -> None:
        """Options: min, max, choices, default, complete, header."""
        self.name = name
        if description:
            self.description = description
        if children:
            self.children = children
        for option, value in options.items():
            if option not in ("min", "max", "choices", "default", "complete", "header"):
                raise TypeError("unknown option " + option)
            setattr(self, option, value)
        if "default" in options:
            self.required = False

    def schema(self) -> "Json":
        schema = present(
            type=self.kind,
            description=self.description,
            enum=self.choices,
            default=self.default,
        )
        lowest, highest, _ = self.bounds
        for key, value in (lowest, self.min), (highest, self.max), ("x-mcp-header", self.header):
            if value is not None:
                schema[key] = value
        return schema

    def check(self, given: "Any", strict: bool = False) -> "Any":
        """Return the value for the handler, or raise Invalid. `strict` converts nothing."""
        value = given
        if type(value) is str and self.kind != "string" and not strict:
            try:  # clients often send a number, list or object as its JSON text
                value = decode(value.encode(), 8)
            except McpError:
                pass
        value = self.convert(value, strict)
        if value is not None and (self.choices is None or value in self.choices):
            size = len(value) if self.bounds[2] else value
            if (self.min is None or size >= self.min) and (self.max is None or size <= self.max):
                return value
        raise self.refusal(given)

    def convert(self, value: "Any", strict: bool) -> "Any":
        """The value as this type, or None."""
        raise NotImplementedError

    def refusal(self, given: "Any") -> Invalid:
        allowed = ("an " if self.kind[0] in "aio" else "a ") + self.kind
        unit = self.bounds[2]
        if self.choices:
            allowed = "one of " + encode(self.choices).decode()
        elif self.min is not None and self.max is not None:
            allowed += " from %s to %s%s" % (self.min, self.max, unit)
        elif self.min is not None:
            allowed += " of at least %s%s" % (self.min, unit)
        elif self.max is not None:
            allowed += " of at most %s%s" % (self.max, unit)
        if given is None:
            return Invalid("is missing. It must be %s." % allowed)
        shown = repr(given) if type(given) is float else encode(given).decode()
        return Invalid("must be %s, not %s." % (allowed, shown[:40]))


class Int(Argument):
    kind = "integer"

    def convert(self, value: "Any", strict: bool) -> "int | None":
        if type(value) is float and value % 1 == 0 and value + 1 != value != value - 1:
            return int(value)  # whole, and small enough that no digit was rounded away
        return value if type(value) is int else None


class Float(Argument):
    kind = "number"

    def convert(self, value: "Any", strict: bool) -> "float | None":
        if type(value) is int:
            value = float(value)
        return value if type(value) is float and value - value == 0 else None


class Bool(Argument):
    kind = "boolean"

    def convert(self, value: "Any", strict: bool) -> "bool | None":
        return value if type(value) is bool else None


class Str(Argument):
    kind = "string"
    bounds = ("minLength", "maxLength", " characters")

    def convert(self, value: "Any", strict: bool) -> "str | None":
        return value if type(value) is str else None


class Array(Argument):
    kind = "array"
    bounds = ("minItems", "maxItems", " items")

    def schema(self) -> "Json":
        if len(self.children) != 1:
            raise TypeError("Array %s needs one declaration, for its items" % self.name)
        return dict(super().schema(), items=self.children[0].schema())

    def convert(self, value: "Any", strict: bool) -> "list[Any] | None":
        if not isinstance(value, (list, tuple)):
            return None
        item = self.children[0]
        return [check_member(item, index, each, strict) for index, each in enumerate(value)]


class Object(Argument):
    kind = "object"
    bounds = ("minProperties", "maxProperties", " fields")

    def schema(self) -> "Json":
        properties = OrderedDict((field.name, field.schema()) for field in self.children)
        schema = dict(super().schema(), properties=properties)
        if required := [field.name for field in self.children if field.required]:
            schema["required"] = required
        return schema

    def convert(self, value: "Any", strict: bool) -> "Json | None":
        if not isinstance(value, dict):
            return None
        names = [field.name for field in self.children]
        if value and names and not strict and not any(name in value for name in names):
            raise Invalid("has none of its fields: %s." % ", ".join(names))
        return self.members(value, strict) if names else value

    def members(self, given: "Json", strict: bool = False) -> "Json":
        """Each declared field, checked or defaulted."""
        checked = {}
        for field in self.children:
            name = field.name
            checked[name] = check_member(field, name, given.get(name), strict)
        return checked


def check_member(argument: Argument, key: "str | int", value: "Any", strict: bool) -> "Any":
    if value is None and not argument.required and not (strict and type(key) is int):
        default = argument.default  # copied, so that a handler cannot change it for later calls
        return default.copy() if isinstance(default, (list, dict)) else default
    try:
        return argument.check(value, strict)
    except Invalid as error:
        error.path = ("[%d]" if type(key) is int else ".%s") % key + error.path
        raise


def signature(declared: "Sequence[Argument] | Json") -> Object:
    """The object that declarations, or a raw JSON Schema, describe."""
    if isinstance(declared, dict):
        from .raw_schema import Raw

        return Raw(declared, declared)
    return Object("", "", *declared)
