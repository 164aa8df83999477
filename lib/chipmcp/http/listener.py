"""Accepts connections, keeps their number bounded, and times out the slow ones.

There is room for `limits.connections` clients that have passed the guard, and for one newcomer. A
connection is a stranger until it has passed, and strangers always give way first. While nobody can
give way, newcomers wait in the network stack's backlog, where they hold no socket.
"""

import asyncio

from .. import http
from ..base import memory
from ..base.port import elapsed, print_exception, ticks_ms
from .connection import STALL_MS, Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..base.sockets import Acceptor, Link
    from ..core.request import Peer
    from ..features.tools import Tool
    from ..hints import Any, Handler, Sequence
    from ..server import Server

_CONNECTION = memory.MODULE * 2 // 3  # bytes, with its task and its head


class Listener:
    # Set by `options`.
    digests: "list[bytes]"  # of the token, and of the read-only one
    session_keys: "list[bytes]"  # which sign the sessions of each
    origins: "list[bytes]"
    hosts: "list[bytes]"
    paths: "tuple[bytes, ...]"  # of the endpoints
    sse_path: bytes  # the one of them that is for the SSE-only transport
    pages: "dict[bytes, Any]"  # each one's file and headers, or its function
    upgrade: "Handler | None" = None  # takes over a connection that asks for WebSocket

    ended = b""  # the first bytes of the latest sessions that were ended
    newcomer: "Link | None" = None  # accepted, and waiting for a place
    overtaken: "Sequence[Tool]" = ()  # what has switched off since the backlog was last empty

    def __init__(self, server: "Server") -> None:
        self.server = server
        self.connections: "list[Connection]" = []
        self.punctual = ticks_ms()  # when no client was last seen to be kept waiting

    async def run(self, acceptor: "Acceptor") -> None:
        self.acceptor = acceptor
        self.grace = 3000 if acceptor.ssl else 100  # ms of quiet before one can be made to leave
        watcher, inlet = asyncio.create_task(self._watch()), self._overtake
        self.server.inlets.append(inlet)
        try:
            while True:
                try:
                    self.newcomer = link = await acceptor.accept()
                    while len(self.connections) > self.server.limits.connections:
                        if not http.crowding.shed_any(self):
                            await asyncio.sleep(0.01)
                    self._open(link)
                except Exception as error:
                    if not isinstance(error, OSError):
                        print_exception(error)
                    await asyncio.sleep(0.05)  # out of sockets: trying at once would spin
                finally:
                    if self.newcomer:
                        self.newcomer.close()
                        self.newcomer = None
        finally:
            self.server.inlets.remove(inlet)
            watcher.cancel()
            while self.connections:
                self.connections[0].drop()

    def _open(self, link: "Link") -> None:
        if not memory.has_room(_CONNECTION, True):  # it comes in all the same: it may be an off
            http.crowding.shed(self, True)
        connection, self.newcomer = Connection(self, link), None
        if self.acceptor.ssl:  # a handshake holds much memory, so it is timed too
            connection.receiving = True
        if self.overtaken:
            http.lateness.inherit(connection)

    def _overtake(self, peer: "Peer", tool: "Tool") -> None:
        http.lateness.overtake(self, peer, tool)

    async def _watch(self) -> None:
        while True:
            since, waiting = ticks_ms(), self.newcomer
            await asyncio.sleep(0.25)
            if elapsed(since) < STALL_MS and not (waiting or self.newcomer):
                self.punctual = ticks_ms()
            try:
                for connection in self.connections[:]:
                    connection.watch()
            except Exception as error:  # it comes round again
                print_exception(error)
