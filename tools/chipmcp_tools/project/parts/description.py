"""The `part` that a type's `describe` gets. It writes the tools' texts, so the board need not."""

import json
from typing import Any

from chipmcp_tools.project.parts.settings import Settings
from chipmcp_tools.project.pins import Pins

LONGEST_HOURS = 72  # well inside what the chip's ticks can time


def _packed(value: Any) -> str:
    """As text, which takes a third of the heap until the board's set-up comes to it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class Description(Settings):
    def __init__(self, id: str, values: dict[str, Any], pins: Pins) -> None:
        super().__init__(f"parts.{id}", values, pins)
        self.id = id
        self.type = self.label("type", "", 32).lower()
        self.groups: list[str] = []
        self.frequencies: list[int] = []
        self.fields = {"value": "number"}
        self._purpose = self.label("description", "", 200)
        self._traits: dict[str, Any] = {}  # attributes of the board's Part
        self._arguments: list[Any] = []
        self._reads = self._does = ""
        self._hints: dict[str, bool] = {}

    def pwm(self, frequency: int) -> None:
        """The part takes one of the chip's PWM channels."""
        self.frequencies.append(frequency)

    def argument(self, kind: str, name: str, description: str, **options: Any) -> None:
        """An argument of an output's tool. `kind` is "Bool", "Int", "Float" or "Str".

        With the option `off`, which is False or 0, any other value switches the output on.
        """
        self._arguments.append([kind, name, description, options])

    def field(self, name: str, what: str, unit: str = "") -> None:
        """A number that the reading has beside its `value`."""
        self.fields[name] = "number"

    def states(self, false: str, true: str) -> None:
        """The `value` is false or true, and these are the usual words for that."""
        self.fields["value"] = "flag"

    def input(self, reads: str, unit: str = "", min_interval: str = "100ms") -> None:
        """The part is asked twenty times a second. `reads` completes the sentence "Read ..."."""
        self._reads = f"Read {reads} {unit}".strip().replace(" °", "°") + "."
        self._traits["unit"] = unit
        self.duration("min_interval", min_interval, "0s", "24h")
        self._take("min_interval")

    def sensor(
        self, reads: str, unit: str = "", threshold: float = 0, interval: str = "10s"
    ) -> None:
        """The part is asked at each read, and every `interval`."""
        self.input(reads, unit, "1s")
        self.number("threshold", threshold, low=0)
        self.duration("interval", interval, "100ms", "24h")
        self._take("threshold", "interval")

    def output(
        self, does: str, reads: str, unit: str = "", timed: bool = False, harmless: bool = False
    ) -> None:
        """The part acts, behind the guards. Its arguments are declared first."""
        self.input(reads, unit)
        self._does = does
        off = {name: options["off"] for _, name, _, options in self._arguments if "off" in options}
        if not off or any(off.values()):  # the guards could not tell on from off
            self.refuse("type", "is an output, so its schema needs an argument with off=False or 0")
        self._traits["active"] = list(off)
        self._read_guards()
        max_on = self._traits.get("max_on")
        if timed:
            longest = max_on / 1000 if max_on else LONGEST_HOURS * 3600
            bounds = {"min": 0.1, "max": int(longest) if longest % 1 == 0 else longest}
            self.argument("Float", "seconds", "Then switch off", default=None, **bounds)
        # Sent again after its time ran out, a call would run the part a second time.
        self._hints = {"destructive": not harmless, "idempotent": not (timed or max_on)}

    def _read_guards(self) -> None:
        self._known += ["max_on", "interlock"]
        if "max_on" in self.table:
            self.duration("max_on", "", "100ms", f"{LONGEST_HOURS}h")
            self._take("max_on")
        if self.flag("confirm", False):
            self._traits["question"] = self._text("Switch on {id}?")
        del self.settings["confirm"]
        groups = self.table.get("interlock", [])
        for group in groups if isinstance(groups, list) else [groups]:
            if not isinstance(group, str) or not group.strip():
                self.refuse("interlock", 'must name a group, such as "water", or list several')
            self.groups.append(group.strip().lower())

    def _take(self, *keys: str) -> None:
        """These settings are for the code that all types share, not for `connect`."""
        self._traits |= {key: self.settings.pop(key) for key in keys}

    def _rivals(self, parts: "dict[str, Description]") -> list[str]:
        others = [other for other in parts.values() if other is not self]
        for group in self.groups:
            if not any(group in other.groups for other in others):  # most likely misspelt
                self.refuse("interlock", f"names the group {group!r}, which no other part is in")
        return [other.id for other in others if set(other.groups) & set(self.groups)]

    def config(self, parts: "Any") -> dict[str, Any]:
        """What firmware/parts/setup.py reads."""
        rivals = parts if isinstance(parts, list) else self._rivals(parts)
        traits = self._traits | {"id": self.id, "rivals": rivals}
        config = {
            "id": self.id,
            "type": self.type,
            "pin": self.settings.get("pin", self.settings.get("sda")),  # the simulator's handle
            "settings": self.settings,
            "fields": self.fields,
            "traits": _packed({name: value for name, value in traits.items() if value}),
            "read": self._tool("read", self._text(self._reads), [], read_only=True),
        }
        if self._does:
            text = " ".join([self._text(self._does), *self._warnings(rivals)])
            config["output"] = self._tool("set", text, self._arguments, context=True, **self._hints)
        return config

    def _tool(self, verb: str, text: str, arguments: list[Any], **options: bool) -> str:
        return _packed([text, arguments, {"name": f"{self.id}_{verb}", **options}])

    def _text(self, sentence: str) -> str:
        purpose = self._purpose
        if purpose and purpose[-1].isalnum():
            purpose += "."
        return f"{sentence.replace('{id}', self.id)} {purpose}".strip()

    def _warnings(self, rivals: list[str]) -> list[str]:
        warnings = []
        if max_on := self._traits.get("max_on"):
            warnings.append(f"It goes off by itself after {max_on / 1000:g} s.")
        if rivals:
            warnings.append(f"Refused while {' or '.join(rivals)} is on.")
        if "question" in self._traits:
            warnings.append("The user is asked before it goes on.")
        return warnings
