"""How a step ends, other than by passing."""

import json
from typing import Any


class Failed(Exception):
    """The board broke its contract."""


class Flawed(Exception):
    """The board works, but not exactly as it should. `--strict` makes this a failure."""


class Skipped(Exception):
    """The step does not apply to this board."""


# Steps take a reply apart freely, so one of the wrong shape shows as one of these.
BAD_REPLY = (Failed, LookupError, TypeError, ValueError, AttributeError)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failed(complaint)


def expect(what: str, found: Any, wanted: Any) -> None:
    require(found == wanted, f"{what} is {brief(found)}, not {brief(wanted)}")


def expect_among(what: str, found: Any, *wanted: str) -> None:
    missing = [name for name in wanted if name not in found]
    require(not missing, f"missing from {what}: {', '.join(missing)}")


def brief(value: Any) -> str:
    text = json.dumps(value, default=str)
    return text if len(text) <= 120 else text[:117] + "..."
