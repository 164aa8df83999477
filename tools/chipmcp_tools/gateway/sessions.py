"""What the gateway keeps for a client that opened with `initialize`: subscriptions, a log level."""

import asyncio
import contextlib
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import ResourceUpdated, ServerEvent, event_to_notification
from mcp.types import INVALID_PARAMS

from chipmcp_tools.gateway.fleet import Fleet

MOST_SUBSCRIPTIONS = 256


def check_subscriptions(count: int) -> None:
    if count > MOST_SUBSCRIPTIONS:
        raise MCPError(INVALID_PARAMS, f"The limit is {MOST_SUBSCRIPTIONS} subscriptions")


class Session:
    @classmethod
    def of(cls, ctx: ServerRequestContext[Any], fleet: Fleet) -> "Session":
        connection = ctx.session._connection  # the SDK shows a session's end nowhere else
        if "session" not in connection.state:
            connection.state["session"] = session = cls(connection, fleet)
            connection.exit_stack.push_async_callback(session._close)
        return connection.state["session"]

    def __init__(self, connection: Any, fleet: Fleet) -> None:
        self.log_level = "info"
        self._connection, self._fleet = connection, fleet
        self._watches: dict[str, contextlib.AsyncExitStack] = {}
        # An event only says "look again", so a client that stops reading costs one of each.
        self._unsent: dict[ServerEvent, None] = {}
        self._sender: asyncio.Task[None] | None = None
        self._unsubscribe = fleet.subscribe(self._heard)

    async def subscribe(self, uri: str) -> None:
        if uri in self._watches:
            return
        check_subscriptions(len(self._watches) + 1)
        watch = self._watches[uri] = contextlib.AsyncExitStack()
        try:
            await watch.enter_async_context(self._fleet.watching(uri))
        except BaseException:
            self._watches.pop(uri, None)
            raise
        if self._watches.get(uri) is not watch:  # it was ended meanwhile
            await watch.aclose()

    async def unsubscribe(self, uri: str) -> None:
        if watch := self._watches.pop(uri, None):
            await watch.aclose()

    def _heard(self, event: ServerEvent) -> None:
        if not isinstance(event, ResourceUpdated) or event.uri in self._watches:
            self._unsent[event] = None
            if not self._sender or self._sender.done():
                self._sender = asyncio.create_task(self._send())

    async def _send(self) -> None:
        await self._connection.initialized.wait()
        while self._unsent:
            del self._unsent[event := next(iter(self._unsent))]
            params = {"uri": event.uri} if isinstance(event, ResourceUpdated) else None
            await self._connection.notify(event_to_notification(event, {}).method, params)

    async def _close(self) -> None:
        self._unsubscribe()
        if self._sender:
            self._sender.cancel()
        for uri in list(self._watches):
            await self.unsubscribe(uri)
