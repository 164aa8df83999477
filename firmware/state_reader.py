"""Reads the saved settings. Dropped after start-up."""

import errno
import json

from firmware import overlays, say, system


def restore(path: str) -> None:
    """Start from the settings in the file, or else from the defaults."""
    state = {"volume": 50, "brightness": 80, "theme": "light", "hsv": [0, 0, 0], "rgb": [0, 0, 0]}
    system.state, system.path = state, path
    try:
        with open(path) as file:
            saved = json.load(file)
        if saved["format"] > overlays.state_file.FORMAT:
            say("state.json is from a newer firmware: using the defaults, and saving nothing")
            system.path = None
            return
        numbers = [saved["volume"], saved["brightness"]] + saved["hsv"] + saved["rgb"]
        tops = (100, 100, 360, 100, 100, 255, 255, 255)
        if (
            saved["theme"] not in ("light", "dark")
            or not len(saved["hsv"]) == len(saved["rgb"]) == 3
            or not all(type(n) is int and 0 <= n <= top for n, top in zip(numbers, tops))
        ):
            raise ValueError("a value is out of range")
        system.state = {key: saved[key] for key in state}
    except Exception as error:
        if getattr(error, "errno", None) != errno.ENOENT:
            say("state.json is damaged (%s): using the defaults" % type(error).__name__)
