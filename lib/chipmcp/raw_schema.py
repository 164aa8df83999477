"""Enforces a JSON Schema that was written by hand. Types and ranges are left to the declarations."""

from .arguments import Argument, Bool, Float, Int, Invalid, Object, Str, check_member
from .encoding import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Json


class _AnyArray(Argument):
    kind = "array"
    bounds = ("minItems", "maxItems", " items")

    def convert(self, value: "Any", strict: bool) -> "list[Any] | None":
        return list(value) if isinstance(value, (list, tuple)) else None


_TYPES = {each.kind: each for each in (Int, Float, Bool, Str, _AnyArray, Object)}
_KINDS = {int: "integer", float: "number", str: "string", list: "array", dict: "object"}


class Raw(Object):
    def __init__(self, rules: "Json | bool", root: "Json") -> None:
        self.rules: "Json" = rules if isinstance(rules, dict) else {} if rules else {"not": {}}
        self.root = root

    def schema(self) -> "Json":
        return dict({"type": "object"}, **self.rules)

    def members(self, given: "Json", strict: bool = False) -> "Json":
        checked = self.check(given, strict)
        # Only declared names become keywords: MicroPython keeps every keyword for ever.
        return {name: checked[name] for name in self._names() if name in checked}

    def check(self, given: "Any", strict: bool = False) -> "Any":
        rules = self.rules
        value = self._typed(given, strict)
        if isinstance(value, list):
            value = self._items(value, strict)
        elif isinstance(value, dict):
            value = self._properties(value, strict)
        for each in self._merged():
            value = each.check(value, strict)
        for keyword in "anyOf", "oneOf":
            if keyword in rules:
                value = self._alternative(keyword, value, strict)
        if "if" in rules:
            branch = "then" if self._fits(rules["if"], value, True) else "else"
            value = Raw(rules.get(branch, True), self.root).check(value, strict)
        if "not" in rules and self._fits(rules["not"], value, True):
            raise Invalid("is not allowed.")
        for keyword, rule in rules.items():
            if _breaks(keyword, rule, value):
                raise Invalid("must satisfy %s: %s." % (keyword, encode(rule).decode()))
        return value

    def _merged(self) -> "list[Raw]":
        """The schemas that apply as well, through allOf and $ref."""
        merged = list(self.rules.get("allOf", ()))
        if pointer := self.rules.get("$ref"):
            if pointer.split("/")[0] != "#":
                raise ValueError("$ref must be a JSON pointer into the same schema: " + pointer)
            target: "Any" = self.root
            for step in pointer.split("/")[1:]:
                step = step.replace("~1", "/").replace("~0", "~")
                target = target[int(step) if isinstance(target, list) else step]
            merged.append(target)
        return [Raw(each, self.root) for each in merged]

    def _names(self) -> "list[str]":
        rules = self.rules
        branches = rules.get("anyOf", []) + rules.get("oneOf", [])
        names = list(rules.get("properties", ()))
        for each in self._merged() + [Raw(branch, self.root) for branch in branches]:
            names += each._names()
        return names

    def _typed(self, value: "Any", strict: bool) -> "Any":
        own = "null" if value is None else _KINDS.get(type(value))
        kinds = self.rules.get("type") or [own]
        kinds = [kinds] if isinstance(kinds, str) else kinds
        if own in kinds:  # so that a string stays one wherever strings are allowed
            kinds = [own]
        refusal = Invalid("must be null.")
        for kind in kinds:
            if kind not in _TYPES:
                if kind == own:
                    return value
                continue
            lowest, highest, _ = _TYPES[kind].bounds
            typed = _TYPES[kind](min=self.rules.get(lowest), max=self.rules.get(highest))
            try:
                converted = typed.check(value, strict)
                return value if type(value) is int else converted
            except Invalid as error:
                refusal = error
        raise refusal

    def _items(self, value: "list[Any]", strict: bool) -> "list[Any]":
        prefix, rest = self.rules.get("prefixItems", ()), self.rules.get("items", True)
        if isinstance(rest, list):  # how drafts before 2020 spelt prefixItems
            prefix, rest = rest, self.rules.get("additionalItems", True)
        for index, item in enumerate(value):
            rules = prefix[index] if index < len(prefix) else rest
            value[index] = check_member(Raw(rules, self.root), index, item, strict)
        return value

    def _properties(self, value: "Json", strict: bool) -> "Json":
        properties, required = self.rules.get("properties", {}), self.rules.get("required", ())
        others = self.rules.get("additionalProperties", True)
        checked = {}
        for name, item in value.items():
            try:
                rules = properties.get(name, "patternProperties" in self.rules or others)
                checked[name] = check_member(Raw(rules, self.root), name, item, strict)
            except Invalid:
                if strict or item is not None or name in required:  # else null counts as absent
                    raise
        for name in required:
            if name not in checked:
                check_member(Raw(properties.get(name, True), self.root), name, None, strict)
                missing = Invalid("is missing.")
                missing.path = "." + name
                raise missing
        for name, rules in properties.items():
            if not strict and name not in checked and rules is not True and rules:
                if "default" in rules:
                    checked[name] = rules["default"]
        return checked

    def _alternative(self, keyword: str, value: "Any", strict: bool) -> "Any":
        for exact in True, strict:  # a value that fits as it is must not be converted
            fitting = [each for each in self.rules[keyword] if self._fits(each, value, exact)]
            if len(fitting) == 1 or (fitting and keyword == "anyOf"):
                return Raw(fitting[0], self.root).check(value, exact)
            if fitting:
                break
        raise Invalid("must satisfy %s: %s." % (keyword, encode(self.rules[keyword]).decode()))

    def _fits(self, rules: "Json | bool", value: "Any", strict: bool) -> bool:
        try:
            Raw(rules, self.root).check(value, strict)
        except Invalid:
            return False
        return True


def _breaks(keyword: str, rule: "Any", value: "Any") -> bool:
    if keyword in ("enum", "const"):
        return _identity(value) not in map(_identity, rule if keyword == "enum" else [rule])
    if keyword == "uniqueItems" and rule and isinstance(value, list):
        return len(set(map(_identity, value))) < len(value)
    if type(value) not in (int, float):
        return False
    if keyword == "multipleOf":
        if type(value) is type(rule) is int:
            return value % rule != 0
        return min(value / rule % 1, -value / rule % 1) > 1e-4  # 0.3 / 0.1 is not quite 3
    return (keyword == "exclusiveMinimum" and value <= rule) or (
        keyword == "exclusiveMaximum" and value >= rule
    )


def _identity(value: "Any") -> "Any":
    """A hashable form that is equal when JSON values are: 1 is 1.0, and is not true."""
    if isinstance(value, dict):
        return dict, tuple((key, _identity(value[key])) for key in sorted(value))
    if isinstance(value, (list, tuple)):
        return list, tuple(map(_identity, value))
    return (bool, value) if type(value) is bool else value
