"""What the gateway keeps for a client that opened with `initialize`: subscriptions, a log level.

The SDK tells nobody when a session ends, but it then cancels the session's handlers. So the handler
of `notifications/initialized` runs for as long as the session, and sends its notifications.
"""

import asyncio
import contextlib
from typing import Any

import anyio
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import ResourceUpdated, ServerEvent, event_to_notification
from mcp.types import INVALID_PARAMS

from chipmcp_tools.gateway.fleet import Fleet
from chipmcp_tools.gateway.http import session_of
from chipmcp_tools.gateway.tasks import SessionTasks

Context = ServerRequestContext[Any]

MOST_SUBSCRIPTIONS = 256
MOST_UNATTENDED = 64  # sessions whose clients have not sent `notifications/initialized`


def check_subscriptions(count: int) -> None:
    if count > MOST_SUBSCRIPTIONS:
        raise MCPError(INVALID_PARAMS, f"The limit is {MOST_SUBSCRIPTIONS} subscriptions")


def _key(ctx: Context) -> str:
    """Over stdio there is one session. Over HTTP, bare requests share one that nobody attends."""
    return "stdio" if ctx.request is None else session_of(ctx.request) or ""


class Sessions:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._attended: dict[str, Session] = {}
        self._unattended: dict[str, Session] = {}

    def of(self, ctx: Context) -> "Session":
        key = _key(ctx)
        if session := self._attended.get(key) or self._unattended.get(key):
            return session
        if len(self._unattended) >= MOST_UNATTENDED:
            self._fleet.tasks.start_soon(self._unattended.pop(next(iter(self._unattended))).close)
        session = self._unattended[key] = Session(self._fleet)
        return session

    async def subscribe(self, ctx: Context, uri: str) -> None:
        if _key(ctx):  # or nobody would hear, and nobody would end it
            await self.of(ctx).subscribe(uri)

    async def attend(self, ctx: Context, params: object) -> None:
        key = _key(ctx)
        if not key or key in self._attended:
            return
        self._attended[key] = session = self.of(ctx)
        del self._unattended[key]
        try:
            await session.send_news(ctx)
        finally:
            del self._attended[key]
            with anyio.CancelScope(shield=True):
                await session.close()


class Session:
    def __init__(self, fleet: Fleet) -> None:
        self.log_level = "info"
        self.tasks = SessionTasks(fleet)
        self._fleet = fleet
        self._watches: dict[str, contextlib.AsyncExitStack] = {}
        # An event only says "look again", so a client that stops reading costs one of each.
        self._unsent: dict[ServerEvent, None] = {}
        self._has_news = asyncio.Event()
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
            self._has_news.set()

    async def send_news(self, ctx: Context) -> None:
        while await self._has_news.wait():
            self._has_news.clear()
            while self._unsent:
                del self._unsent[event := next(iter(self._unsent))]
                notification: Any = event_to_notification(event, {})
                await ctx.session.send_notification(notification)

    async def close(self) -> None:
        self._unsubscribe()
        for uri in list(self._watches):
            await self.unsubscribe(uri)
