"""Saves the settings: once for a burst of changes, and whole or not at all."""

import asyncio
import json
import os

from firmware import say

FILE = "state.json"
FORMAT = 1


class StateWriter:
    def __init__(self, state: dict) -> None:
        self.state = state
        self.saved = state.copy()
        self.changes = 0

    def changed(self) -> None:
        if not self.changes:
            asyncio.create_task(self._save_when_quiet())
        self.changes += 1

    async def _save_when_quiet(self) -> None:
        try:
            for _ in range(30):  # changes that never pause are still saved twice a minute
                seen = self.changes
                await asyncio.sleep(1)
                if seen == self.changes:
                    break
        finally:
            self.changes = 0
        self.save()

    def save(self) -> None:
        if self.state == self.saved:
            return
        try:
            with open(FILE + ".new", "w") as file:
                file.write(json.dumps(dict(self.state, format=FORMAT)))
            os.rename(FILE + ".new", FILE)
            self.saved = self.state.copy()
        except (OSError, MemoryError) as error:
            say("could not save the settings: %r" % error)
