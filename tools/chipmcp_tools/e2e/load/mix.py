"""Draws the actions, counts the requests and keeps the failures."""

import contextlib
import math
import random
import time
from collections.abc import Callable

from chipmcp_tools.client import LINK_ERRORS, Client
from chipmcp_tools.e2e.device import Device
from chipmcp_tools.e2e.load import actions, setters
from chipmcp_tools.e2e.load.scene import Scene
from chipmcp_tools.e2e.verdicts import BAD_REPLY, describe

Action = Callable[[Scene, Client], None]

MOST_FAILURES = 10


class Load:
    def __init__(self, device: Device, seed: int) -> None:
        self.scene = Scene(device, random.Random(seed))
        self.shares: dict[Action, int] = dict(actions.SHARES)
        if device.found:
            self.shares |= actions.BUILTIN_SHARES | setters.SHARES
        self.failures: list[str] = []

    @property
    def requests(self) -> int:
        return self.scene.requests

    def run(self, count: int, seconds: float = math.inf) -> None:
        """Do each action as each client, then go on at random, for that many requests or seconds.

        It goes on past a failure, to show how rare that is, unless they keep coming.
        """
        goal, deadline = self.requests + count, time.monotonic() + seconds
        dice, pool, weights = self.scene.dice, list(self.shares), list(self.shares.values())
        with contextlib.closing(self.scene) as scene:
            scene.open()
            due = [(action, place) for action in pool for place in range(len(scene.clients))]
            while due or self.requests < goal:
                if len(self.failures) >= MOST_FAILURES or time.monotonic() > deadline:
                    return
                drawn = dice.choices(pool, weights)[0], dice.randrange(len(scene.clients))
                action, place = due.pop(0) if due else drawn
                if not self._do(action, scene.clients[place]):
                    return

    def _do(self, action: Action, client: Client) -> bool:
        """False if the board cannot go on."""
        place = f"{action.__name__} ({client.era}) after {self.requests:,} requests"
        try:
            action(self.scene, client)
            self.scene.dismiss_visitors()
        except (*BAD_REPLY, *LINK_ERRORS) as error:
            self.failures.append(f"{place}: {describe(error)}")
            return self._start_afresh()
        return True

    def _start_afresh(self) -> bool:
        self.scene.close()
        try:
            self.scene.open()
        except (*BAD_REPLY, *LINK_ERRORS) as error:
            self.failures.append(f"connecting again: {describe(error)}")
            return False
        return True
