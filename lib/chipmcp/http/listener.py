"""Accepts connections, keeps their number bounded, and times out the slow ones.

There is room for `limits.connections` clients that have passed the guard, and for one newcomer. A
connection is a stranger until it has passed, and strangers always give way first. While nobody can
give way, newcomers wait in the network stack's backlog, where they hold no socket.
"""

import asyncio

from .. import heap, overlays
from ..port import elapsed
from .connection import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..port import Acceptor
    from ..server import Server


class Listener:
    # Set by the `http_setup` overlay.
    digests: "list[bytes]"  # of the token, and of the read-only one
    origins: "list[bytes]"
    hosts: "list[bytes]"
    paths: "tuple[bytes, ...]"  # portable, as registered, and SSE-only
    pages: "dict[bytes, Any]"
    upgrade: "Any" = None  # takes over a connection that asks for WebSocket

    ended = b""  # the first bytes of the latest sessions that were ended
    long_head: "Connection | None" = None  # the last to collect a head of more than one segment

    def __init__(self, server: "Server") -> None:
        self.server = server
        self.connections: "list[Connection]" = []

    async def run(self, acceptor: "Acceptor") -> None:
        self.grace = 3000 if acceptor.ssl else 100  # ms of quiet before one can be made to leave
        watcher = asyncio.create_task(self._watch())
        try:
            while True:
                link = None
                try:
                    link = await acceptor.accept()
                    while len(self.connections) > self.server.limits.connections:
                        if not self.shed(all(each.trusted for each in self.connections)):
                            await asyncio.sleep(0.01)
                    if len(self.connections) > 1 and not heap.make_room() and heap.critical:
                        await overlays.http_crowding.wait_for_memory(self)
                    Connection(self, link)
                    if acceptor.ssl:  # a handshake holds much memory, so it is timed too
                        self.connections[-1].receiving = True
                    link = None
                except (OSError, MemoryError):
                    await asyncio.sleep(0.05)  # out of sockets or memory: trying at once would spin
                finally:
                    if link:
                        link.close()
        finally:
            watcher.cancel()
            while self.connections:
                self.connections[0].drop()

    def shed(self, trusted: bool) -> bool:
        """Drop the quietest idle client, or stranger, unless even that one was just heard from."""
        quietest, longest = None, self.grace
        for each in self.connections:
            if each.trusted is trusted and not (trusted and each.busy()):
                if elapsed(each.since) >= longest:
                    quietest, longest = each, elapsed(each.since)
        if quietest:
            quietest.drop()
        return bool(quietest)

    async def _watch(self) -> None:
        while True:
            try:
                await asyncio.sleep(0.25)
                # Backwards, since one may be dropped. A copy would linger, and split a gap.
                for index in range(len(self.connections) - 1, -1, -1):
                    self.connections[index].watch()
            except MemoryError:
                pass  # it comes round again
