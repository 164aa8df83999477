"""Reads a TOML file's tables, and names the first mistake in one line."""

import difflib
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

from chipmcp_tools.errors import UserError

FORMAT = 1
REQUIRED: Any = object()
_CAUSES = {
    "\xa0": "That line has a no-break space, as pasted text does: type it again.",
    "[“”‘’]": "That line has curly quotes: use straight ones.",
    "^```": "Remove the ``` lines that were pasted with it.",
    r"\\": "Inside double quotes, write \\\\ for a backslash.",
    "": 'Each key appears once, as key = "text", key = 4 or key = true, with \\" for a quote.',
}


def read_toml(path: Path) -> dict[str, Any]:
    """The file's settings without its format version. A missing file holds none."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.") from None
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{path.name} is not valid TOML: {error}. {_likely_cause(text, error)}"
        ) from None
    for version in [values.pop(key) for key in list(values) if key.lower() == "format"]:
        if type(version) is not int or version < 1:
            raise UserError(f"{path.name}: format must be {FORMAT}, without quotes.")
        if version > FORMAT:
            raise UserError(f"{path.name} has a newer format than this chipmcp reads: upgrade.")
    return values


def _likely_cause(text: str, error: Exception) -> str:
    """Without quoting the line, which may hold a password."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    return next(advice for sign, advice in _CAUSES.items() if re.search(sign, line))


def suggestion(word: str, known: Collection[str]) -> str:
    if close := difflib.get_close_matches(word.lower(), known, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(known)}."


class Table:
    """One table with known `keys`, in any letter case. `name` is its dotted path.

    `homes` says where keys belong that people put in the wrong place.
    """

    def __init__(
        self,
        values: Any,
        keys: Collection[str],
        name: str = "",
        file: str = "device.toml",
        homes: dict[str, str] | None = None,
    ) -> None:
        self.name, self.file, self.homes = name, file, homes or {}
        self.values: dict[str, Any] = {}
        if not isinstance(values, dict):
            raise UserError(f"{file}: {name} must be a table with the keys {', '.join(keys)}.")
        for key, value in values.items():
            if key.lower() not in keys:
                advice = self._advice(key.lower(), keys)
                raise UserError(f"{file}: unknown key {self.path(key)!r}. {advice}")
            if key.lower() in self.values:
                self.refuse(key, "is given twice")
            self.values[key.lower()] = value

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def path(self, key: str) -> str:
        return f"{self.name}.{key}" if self.name else key

    def refuse(self, key: str, problem: str) -> NoReturn:
        """Values are left out of the message, as some are secret."""
        raise UserError(f"{self.file}: {self.path(key)} {problem}.")

    def get(self, key: str, default: Any = REQUIRED) -> Any:
        if key not in self and default is REQUIRED:
            self.refuse(key, "is missing")
        return self.values.get(key, default)

    def table(self, key: str, keys: Collection[str]) -> "Table":
        return Table(self.get(key, {}), keys, self.path(key), self.file, self.homes)

    def flag(self, key: str, default: Any = REQUIRED) -> bool:
        return self._typed(key, default, bool, "true or false, without quotes")

    def text(self, key: str, default: Any = REQUIRED) -> str:
        return self._typed(key, default, str, "text in quotes")

    def texts(self, key: str) -> list[str]:
        value = self.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            self.refuse(key, 'must be a list of text, such as ["a", "b"]')
        return value

    def integer(
        self, key: str, default: Any = REQUIRED, low: int = 0, high: int = 2**29 - 1
    ) -> int:
        """The default bound is the most that the chip's tick arithmetic takes."""
        expected = f"a whole number from {low} to {high}, without quotes"
        value = self._typed(key, default, int, expected)
        if key in self and not low <= value <= high:
            self.refuse(key, f"must be {expected}")
        return value

    def _advice(self, key: str, keys: Collection[str]) -> str:
        if key in self.homes:
            return f"{key} belongs {self.homes[key]}."
        return suggestion(key, keys)

    def _typed(self, key: str, default: Any, kind: type, expected: str) -> Any:
        value = self.get(key, default)
        if key in self and type(value) is not kind:
            self.refuse(key, f"must be {expected}")
        return value
