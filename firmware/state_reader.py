"""Reads the saved settings. Dropped after start-up."""

import errno
import json

from firmware import say
from firmware.state_writer import FILE, FORMAT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read_state() -> "tuple[dict[str, Any], bool]":
    """Return the settings to start with, and whether the file may be written."""
    state = {"volume": 50, "brightness": 80, "theme": "light", "hsv": [0, 0, 0], "rgb": [0, 0, 0]}
    try:
        with open(FILE) as file:
            saved = json.load(file)
        if saved["format"] > FORMAT:
            say(FILE + " is from a newer firmware: using the defaults, and saving nothing")
            return state, False
        numbers = [saved["volume"], saved["brightness"]] + saved["hsv"] + saved["rgb"]
        tops = (100, 100, 360, 100, 100, 255, 255, 255)
        if (
            saved["theme"] not in ("light", "dark")
            or not len(saved["hsv"]) == len(saved["rgb"]) == 3
            or not all(type(n) is int and 0 <= n <= top for n, top in zip(numbers, tops))
        ):
            raise ValueError("a value is out of range")
        state = {key: saved[key] for key in state}
    except Exception as error:
        if getattr(error, "errno", None) != errno.ENOENT:
            say("%s is damaged (%s): using the defaults" % (FILE, type(error).__name__))
    return state, True
