"""Checks a routine's keys, and works out its plan: the numbers that the engine goes by.

The computer checks device.toml with this very file, so it imports nothing. A plan has `at` as
minutes of the day, `days` as a bit for each from Monday, durations in seconds, and conditions
for `binding` to parse. A time of day as `until` becomes `ends`. `to` and `notify` stay on flash.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

PAGEABLE = True

KEYS = "at days every when for only_if cooldown set to notify until"
LIMIT = 16  # routines on a board

_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_UNITS = (
    (1, "s sec secs second seconds"),
    (60, "m min mins minute minutes"),
    (3600, "h hour hours"),
    (86400, "d day days"),
)


def parse(name: str, given: "Json") -> "Json":
    """Return the plan, or raise ValueError with what to write instead."""
    if not 0 < len(name) <= 24 or name.strip("abcdefghijklmnopqrstuvwxyz0123456789_-"):
        raise ValueError("name: Use 1 to 24 letters, digits, _ and -")
    _check_keys(given)
    plan: "Json" = {}
    for key in KEYS.split():
        try:
            if key in given:
                _read(key, given[key], plan)
        except ValueError as error:
            raise ValueError("%s: %s" % (key, error))
    return plan


def _check_keys(given: "Json") -> None:
    for key in given:
        if key not in KEYS.split():
            raise ValueError("%s is unknown. The keys are: %s" % (key, ", ".join(KEYS.split())))
    if ("at" in given) + ("every" in given) + ("when" in given) != 1:
        raise ValueError('Give exactly one trigger: at "06:00", every "2h" or when "air < 18"')
    for pair in ("days at", "for when", "set to", "to set", "until set"):
        key, needed = pair.split()
        if key in given and needed not in given:
            raise ValueError("`%s` needs `%s` beside it" % (key, needed))
    if "set" not in given and "notify" not in given:
        raise ValueError("Give something to do: set with to, or notify")


def _read(key: str, value: "Any", plan: "Json") -> None:
    if key == "at":
        plan[key] = sorted(set(map(_minute, _several(value))))
    elif key == "days":
        plan[key] = sum(set(map(_day, _several(value))))
    elif key == "to":
        if not isinstance(value, dict):
            raise ValueError("Give the arguments of the output's tool by name, such as on = true")
    elif key in ("every", "for", "cooldown"):
        plan[key] = _seconds(str(value))
    elif not (isinstance(value, str) and 0 < len(value.strip()) <= 200):
        raise ValueError("Give text of 1 to 200 characters")
    elif key == "set":
        plan[key] = value.strip().lower()
    elif key == "until" and value.strip()[0] in "0123456789":  # a part's id starts with a letter
        plan["ends"] = _minute(value)
    elif key != "notify":
        plan[key] = value


def _several(value: "Any") -> "list[str]":
    items = value if isinstance(value, list) else str(value).split(",")
    if not 0 < len(items) <= 12:
        raise ValueError("Give 1 to 12 of them")
    return [str(item) for item in items]


def _minute(text: str) -> int:
    hour, _, minute = text.strip().partition(":")
    if len(hour) in (1, 2) and len(minute) == 2 and (hour + minute).encode().isdigit():
        if int(hour) < 24 and int(minute) < 60:
            return int(hour) * 60 + int(minute)
    raise ValueError('Write a time of day from "00:00" to "23:59", not "%s"' % text[:20])


def _day(text: str) -> int:
    word = text.strip().lower()
    for number, day in enumerate(_DAYS.split()):
        if len(word) > 2 and day.startswith(word):
            return 1 << number
    raise ValueError('Choose from mon, tue, wed, thu, fri, sat and sun, not "%s"' % text[:20])


def _seconds(text: str) -> int:
    rest, total = text[:40].lower().replace(" ", ""), 0
    while rest:
        tail = rest.lstrip("0123456789.")
        number, rest = rest[: len(rest) - len(tail)], tail.lstrip("abcdefghijklmnopqrstuvwxyz")
        whole, _, fraction = number.partition(".")
        sizes = [size for size, words in _UNITS if tail[: len(tail) - len(rest)] in words.split()]
        if not (sizes and whole) or "." in fraction:
            break
        total += int(whole + fraction) * sizes[0] // 10 ** len(fraction)
        if not rest and 0 < total <= 365 * 86400:
            return total
    raise ValueError('Write a time from "1s" to "365d" with its unit: "30s", "5m", "1h30m" or "2d"')
