"""The `part` that a type's `describe` gets. It writes the tools' texts, so the board need not."""

from typing import Any

from chipmcp_tools.project.parts.guards import LONGEST_HOURS, Guards
from chipmcp_tools.project.parts.settings import Settings
from chipmcp_tools.project.pins import Pins

Json = dict[str, Any]

META = "chipmcp/part"


class Description(Settings):
    def __init__(self, id: str, values: Json, pins: Pins) -> None:
        super().__init__(f"parts.{id}", values, pins)
        self.id = id
        self.type = self.label("type", "", 32).lower()
        self.frequencies: list[int] = []
        self.fields = {"value": "number"}  # those that a condition may name, and their kinds
        self.guards: Guards | None = None
        self.is_paged = False  # its driver leaves the heap between readings
        self._purpose = self.label("description", "", 200)
        self._traits: Json = {}  # attributes of the board's Part
        self._others: dict[str, tuple[str, str]] = {}  # by field: what it is, and its unit
        self._states: list[str] = []
        self._bad = ""
        self._arguments: list[Any] = []
        self._reads = self._does = self._unit = ""
        self._hints: dict[str, bool] = {}

    @property
    def is_described(self) -> bool:
        """Whether its schema has said which kind of part it is."""
        return "min_interval" in self._traits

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
        self._others[name] = what, unit

    def states(self, false: str, true: str) -> None:
        """The `value` is false or true, and these are the usual words for that."""
        self.fields["value"] = "flag"
        self._states = self.labels("states", [false, true], 24)
        spellings = {state.lower(): state for state in self._states}
        if len(self._states) != 2 or len(spellings) != 2 or "" in spellings:
            self.refuse("states", f'must be two names: for "{false}", and then for "{true}"')
        bad = self.label("bad", "", 24).lower()
        if "bad" in self.table and bad not in spellings:
            self.refuse("bad", f"must be one of its states: {', '.join(self._states)}")
        self._bad = spellings.get(bad, "")

    def input(self, reads: str, unit: str = "", min_interval: str = "100ms") -> None:
        """The part is asked twenty times a second. `reads` completes the sentence "Read ..."."""
        self._reads, self._unit = reads, unit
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
        if not self._off() or any(self._off().values()):  # the guards could not tell on from off
            self.refuse("type", "is an output, so its schema needs an argument with off=False or 0")
        self.guards = Guards(self)
        max_on = self.guards.max_on
        if timed:
            longest = max_on / 1000 if max_on else LONGEST_HOURS * 3600
            bounds = {"min": 0.1, "max": int(longest) if longest % 1 == 0 else longest}
            self.argument("Float", "seconds", "Then switch off", default=None, **bounds)
        # Sent again after its time ran out, a call would run the part a second time.
        self._hints = {"destructive": not harmless, "idempotent": not (timed or max_on)}

    def _off(self) -> Json:
        return {name: options["off"] for _, name, _, options in self._arguments if "off" in options}

    def _take(self, *keys: str) -> None:
        """These settings are for the code that all types share, not for `connect`."""
        self._traits |= {key: self.settings.pop(key) for key in keys}

    def config(self, parts: "dict[str, Description]") -> Json:
        """The part's facts and its tools, which `release.parts` packs for the board."""
        is_named = "states" in self.table or self._bad
        config = {
            "id": self.id,
            "type": self.type,
            "pin": self.settings.get("pin", self.settings.get("sda")),  # the simulator's handle
            "settings": self.settings,
            "traits": self._traits,
            "fields": self.fields,
            "tools": [self._read_tool()],
        }
        config |= _given(unit=self._unit, states=is_named and self._states, bad=self._bad)
        config |= _given(paged=self.is_paged)
        return self._with_guards(config, self.guards, parts) if self.guards else config

    def _with_guards(self, config: Json, guards: Guards, parts: "dict[str, Description]") -> Json:
        rivals = guards.rivals({id: part.guards for id, part in parts.items() if part.guards})
        condition = guards.condition(self.id, {id: part.fields for id, part in parts.items()})
        tool = {
            "description": " ".join([self._text(self._does), *guards.in_words(rivals)]),
            "arguments": self._arguments,
            "options": {"name": f"{self.id}_set", "context": guards.confirm, **self._hints},
            "handler": ["confirming" if guards.confirm else "control", "tool"],
        }
        return config | _given(
            tools=[*config["tools"], tool],
            traits=self._traits | _given(condition=condition),
            arguments=[[kind, name, options] for kind, name, _, options in self._arguments],
            active=list(self._off()),
            max_on=guards.max_on,
            min_off=guards.min_off,
            rivals=rivals,
            only_if=guards.only_if,
            restore=guards.restore,
            confirm=guards.confirm,
            question=guards.confirm and self._text("Switch on {id}?"),
        )

    def _read_tool(self) -> Json:
        about = _given(
            type=self.type,
            description=self._purpose,
            unit=self._unit,
            fields={name: unit for name, (_, unit) in self._others.items()},
            states=self._states,
            bad=self._bad,
            off=self._off(),
        )
        return {
            "description": self._text(f"Read {self._reading_in_words()}."),
            "arguments": [],
            "options": {"name": f"{self.id}_read", "read_only": True, "meta": {META: about}},
            "handler": ["readings", "read"],
        }

    def _reading_in_words(self) -> str:
        value = _with_unit(self._reads, self._unit)
        if "states" in self.table:
            value = f"whether {{id}} is {self._states[1]} (true) or {self._states[0]} (false)"
        others = [f"`{name}` is {_with_unit(*told)}" for name, told in self._others.items()]
        return "; ".join([f"{value}, as `value`", *others]) if others else value

    def _text(self, sentence: str) -> str:
        purpose = self._purpose
        if purpose and purpose[-1].isalnum():
            purpose += "."
        return f"{sentence.replace('{id}', self.id)} {purpose}".strip()


def _with_unit(words: str, unit: str) -> str:
    """As in "0 to 100 %", "0 to 180°" and "the humidity in %"."""
    if not unit:
        return words
    if not words[-1:].isdigit():
        return f"{words} in {unit}"
    return words + unit if unit == "°" else f"{words} {unit}"


def _given(**facts: Any) -> Json:
    return {name: value for name, value in facts.items() if value}
