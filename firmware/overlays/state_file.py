"""Saves the settings, whole or not at all."""

import json
import os

from firmware import say, system

FORMAT = 1


def save() -> None:
    if system.path and system.save_due:
        try:
            with open(system.path + ".new", "w") as file:
                file.write(json.dumps(dict(system.state, format=FORMAT)))
            os.rename(system.path + ".new", system.path)
        except OSError as error:
            say("could not save the settings: %r" % error)
            system.save_due = (system.uptime + 300,) * 2
            return
    system.save_due = None
