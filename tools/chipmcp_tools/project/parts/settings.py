"""Reads one part's table. The keys that its type asks for are the keys that it may have."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NoReturn

from chipmcp_tools.project.buses import join_bus
from chipmcp_tools.project.pins import Pins, Pull, Use
from chipmcp_tools.project.table import Table

DIGITS = 7  # of a float on the chip

_UNITS = {
    "ms": 1,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1000),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60_000),
    **dict.fromkeys(("h", "hour", "hours"), 3_600_000),
}
_AMOUNT = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([a-z]+) ?"


def milliseconds(text: str) -> int | None:
    """The length of "500ms", "1.5 s" or "1h30m". None if it is no duration."""
    text = text.strip().lower()
    amounts = re.findall(_AMOUNT, text)
    if not re.fullmatch(f"(?:{_AMOUNT})+", text) or any(unit not in _UNITS for _, unit in amounts):
        return None
    return round(sum(float(number) * _UNITS[unit] for number, unit in amounts))


def spoken(length: int) -> str:
    """Milliseconds in the largest unit that keeps them whole, as in "14 h" or "1.5 s"."""
    for unit in "h", "min":
        if length % _UNITS[unit] == 0:
            return f"{length // _UNITS[unit]} {unit}"
    return f"{length / 1000:.9g} s"


class Settings:
    """Each method checks a key and returns its value. `settings` collects them for `connect`."""

    def __init__(self, name: str, values: dict[str, Any], pins: Pins) -> None:
        self.table = Table(values, [key.lower() for key in values], name)
        self.chip = pins.chip
        self.settings: dict[str, Any] = {}
        self._pins = pins
        self._known: list[str] = []

    def refuse(self, key: str, problem: str) -> NoReturn:
        self.table.refuse(key, problem)

    def refuse_unread_keys(self) -> None:
        Table(self.table.values, self._known, self.table.name)

    def pin(
        self, key: str, use: Use, active_low: bool | None = None, pull: Pull | None = None
    ) -> int:
        """`active_low` and `pull` say how it is wired, as for `Pins.claim`."""
        if key not in self.table:
            for near in difflib.get_close_matches(key, self.table.values, n=1, cutoff=0.55):
                self.refuse(key, f"is missing, but there is {near!r}")
        pin, owner = self.table.get(key), self.table.path(key)
        return self._keep(key, self._pins.claim(pin, owner, use, active_low=active_low, pull=pull))

    def bus(self, *addresses: int) -> None:
        """Keys sda and scl, and for a chip that has `addresses`, address. See `join_bus`."""
        self._known += ["sda", "scl", "address"] if addresses else ["sda", "scl"]
        self.settings |= join_bus(self.table, self._pins, addresses)

    def pulse_counter(self) -> None:
        """The setting `counter` is the number of one of the chip's, or None if none is left."""
        self.settings["counter"] = self._pins.take_counter()

    def flag(self, key: str, default: bool) -> bool:
        return self._keep(key, self.table.flag(key, default))

    def integer(self, key: str, default: int, low: int, high: int) -> int:
        return self._keep(key, self.table.integer(key, default, low, high))

    def number(self, key: str, default: float, low: float = -1e6, high: float = 1e6) -> float:
        """Rounded to the chip's digits, so that checks and texts hold for what the chip has."""
        value = self.table.get(key, default)
        if type(value) not in (int, float) or not low <= value <= high:
            self.refuse(key, f"must be a number from {low:.0f} to {high:.0f}, without quotes")
        return self._keep(key, float(f"{value:.{DIGITS}g}") if type(value) is float else value)

    def check_precision(self, key: str, low: float, high: float) -> None:
        """The chip's floats must tell a hundred steps apart, from `low` to `high`."""
        if (high - low) / 100 < max(abs(low), abs(high), 1e-30) / 10**DIGITS:
            self.refuse(key, f"leaves too narrow a range: the chip's numbers have {DIGITS} digits")

    def choice(self, key: str, default: Any, choices: Sequence[Any]) -> Any:
        spellings = {str(choice): choice for choice in choices}
        given = str(self.table.get(key, default)).strip().lower()
        if given not in spellings:
            self.refuse(key, f"must be one of: {', '.join(spellings)}")
        return self._keep(key, spellings[given])

    def duration(self, key: str, default: str, shortest: str, longest: str) -> int:
        """In milliseconds."""
        text = self.table.get(key, default)
        value = milliseconds(text) if isinstance(text, str) else None
        if value is None:
            self.refuse(
                key, 'must be a time with its unit, in quotes: "500ms", "30s", "5m" or "2h"'
            )
        low, high = (milliseconds(bound) or 0 for bound in (shortest, longest))
        if not low <= value <= high:
            self.refuse(key, f"must be from {shortest} to {longest}")
        return self._keep(key, value)

    def optional_duration(self, key: str, shortest: str, longest: str) -> int:
        """In milliseconds, or 0 if it is not given. It is not passed to `connect`."""
        if self.known(key) not in self.table:
            return 0
        self.duration(key, "", shortest, longest)
        return self.settings.pop(key)

    def label(self, key: str, default: str, longest: int = 16) -> str:
        """Text for the tools' descriptions, on one line. It is not passed to `connect`."""
        return self._one_line(key, self.table.text(self.known(key), default), longest)

    def labels(self, key: str, default: list[str], longest: int) -> list[str]:
        texts = self.table.texts(key) if self.known(key) in self.table else default
        return [self._one_line(key, text, longest) for text in texts]

    def known(self, key: str) -> str:
        """The part may have this key."""
        if key not in self._known:
            self._known.append(key)
        return key

    def _one_line(self, key: str, text: str, longest: int) -> str:
        text = " ".join(unicodedata.normalize("NFC", text).split())
        if len(text) > longest or any(unicodedata.category(each) == "Cc" for each in text):
            self.refuse(key, f"must be at most {longest} printable characters")
        return text

    def _keep(self, key: str, value: Any) -> Any:
        self.settings[self.known(key)] = value
        return value
