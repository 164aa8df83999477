"""Accepts connections, keeps their number bounded, and times out the slow ones.

There is room for `limits.connections` clients that have passed the guard, and for one newcomer. A
connection is a stranger until it has passed, and strangers always give way first. While nobody can
give way, newcomers wait in the network stack's backlog, where they hold no socket.
"""

import asyncio

from ..port import Acceptor, elapsed
from .connection import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from .endpoint import Endpoint
    from .head import Head


class Listener:
    long_head: "Connection | None" = None  # the last to collect a head of more than one segment

    def __init__(self, endpoint: "Endpoint", host: str, port: int, ssl: "Any") -> None:
        self.endpoint = endpoint
        self.limits = endpoint.server.limits
        self.connections: "list[Connection]" = []
        self.grace = 3000 if ssl else 100  # ms of quiet before a connection can be made to leave
        self.acceptor = Acceptor(host, port, ssl)

    async def run(self) -> None:
        watcher = asyncio.create_task(self._watch())
        try:
            while True:
                link = None
                try:
                    link = await self.acceptor.accept()
                    while len(self.connections) > self.limits.connections:
                        strangers = [each for each in self.connections if not each.trusted]
                        if not self._shed(strangers or self._idle()):
                            await asyncio.sleep(0.01)
                    Connection(self, link)
                    link = None
                except (OSError, MemoryError):
                    await asyncio.sleep(0.05)  # out of sockets or memory: trying at once would spin
                finally:
                    if link:
                        link.close()
        finally:
            watcher.cancel()
            for connection in list(self.connections):
                connection.drop()

    def admit(self, connection: Connection, head: "Head") -> None:
        """Give a lasting place to a connection that has passed the guard, or else one reply."""
        if connection.trusted:
            return
        if len(self.connections) > self.limits.connections:
            others = sum(each.trusted for each in self.connections)
            idle = self._idle()
            if others >= self.limits.connections and not self._shed(idle):
                head.close_after()
                head.crowded = not idle
        connection.trusted = True

    def streams(self) -> int:
        return sum(connection.standing for connection in self.connections)

    def _idle(self) -> "list[Connection]":
        return [each for each in self.connections if each.trusted and not each.busy()]

    def _shed(self, candidates: "list[Connection]") -> bool:
        """Drop the one that has been quiet longest, unless even that one was just heard from."""
        if candidates:
            quietest = max(candidates, key=lambda each: elapsed(each.since))
            if elapsed(quietest.since) >= self.grace:
                quietest.drop()
                return True
        return False

    async def _watch(self) -> None:
        while True:
            try:
                await asyncio.sleep(0.25)
                for connection in list(self.connections):
                    connection.watch()
            except MemoryError:
                pass  # it comes round again
