"""Reads the saved settings, and saves them whole or not at all."""

import errno
import json
import os

from firmware import builtin, say, system

PAGEABLE = True

_FORMAT = 1
_UNTIL_ASKED = 10_000_000  # seconds; a change brings the chore forward


def restore(path: str) -> None:
    """Start from the settings in the file, or else from the defaults."""
    state = {"volume": 50, "brightness": 80, "theme": "light", "hsv": [0, 0, 0], "rgb": [0, 0, 0]}
    builtin.state, builtin.path, builtin.draft = state, path, path + ".new"
    system.chores[__name__] = _UNTIL_ASKED
    try:
        with open(path) as file:
            saved = json.loads(file.read())
        if saved["format"] > _FORMAT:
            say("state.json is from a newer firmware: using the defaults, and saving nothing")
            builtin.path = None
            return
        numbers = [saved["volume"], saved["brightness"]] + saved["hsv"] + saved["rgb"]
        tops = (100, 100, 360, 100, 100, 255, 255, 255)
        if (
            saved["theme"] not in ("light", "dark")
            or not len(saved["hsv"]) == len(saved["rgb"]) == 3
            or not all(type(n) is int and 0 <= n <= top for n, top in zip(numbers, tops))
        ):
            raise ValueError("a value is out of range")
        builtin.state = {key: saved[key] for key in state}
    except Exception as error:
        if getattr(error, "errno", None) != errno.ENOENT:
            say("state.json is damaged (%s): using the defaults" % type(error).__name__)


def chore() -> int:
    if builtin.path and builtin.save_by:
        try:
            with open(builtin.draft, "w") as file:
                json.dump(dict(builtin.state, format=_FORMAT), file)
            os.rename(builtin.draft, builtin.path)
        except OSError as error:
            say("could not save the settings: %r" % error)
            builtin.save_by = system.uptime + 300
            return 300
    builtin.save_by = 0
    return _UNTIL_ASKED
