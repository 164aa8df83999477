"""One live connection to one board, in whichever protocol era it speaks. Nothing is sent twice."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Set
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any, get_args

import anyio
from anyio.abc import TaskGroup, TaskStatus
from mcp import Client, types
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.shared.subscriptions import ServerEvent, event_from_wire
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import TypeAdapter

from chipmcp_tools.gateway.caller import CAPABILITY_FOR, RELATED_TASK, Caller, Json, as_json
from chipmcp_tools.gateway.failures import is_busy, never_ran
from chipmcp_tools.gateway.numbers import spelt_out
from chipmcp_tools.gateway.transport import Streams

VERSION = version("chipmcp")
LOG_LEVELS = get_args(types.LoggingLevel)
MOST_PAGES = 1000
LISTINGS = {  # the key in a result: the capability that offers it, and the SDK's method
    "tools": ("tools", Client.list_tools),
    "prompts": ("prompts", Client.list_prompts),
    "resources": ("resources", Client.list_resources),
    "resourceTemplates": ("resources", Client.list_resource_templates),
}

_RAW: Any = TypeAdapter(Json)
# Over HTTP, the SDK runs what a request's stream brings in that request's context.
_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


class _TaskRequest(types.Request[Any, str]):
    name_param = "taskId"  # which 2026-07-28 repeats in a header


class Link:
    _tasks: TaskGroup

    def __init__(
        self,
        streams: contextlib.AbstractAsyncContextManager[Streams],
        on_event: Callable[[ServerEvent], None],
        may_be_modern: bool = True,
    ) -> None:
        self._on_event = on_event
        self._callers: list[Caller] = []
        self._awaiting: dict[str, Caller] = {}  # by task, whoever waits for its result
        self._watched: Set[str] | None = None
        self._was_deaf = True
        self._stream = anyio.CancelScope()
        self._watching = asyncio.Lock()
        self.doubted = asyncio.Event()  # set on any sign that the board may have gone
        self.on_reply: Callable[[], None] = lambda: None
        self.client = Client(
            streams,
            mode="auto" if may_be_modern else "legacy",
            client_info=types.Implementation(name="chipmcp", version=VERSION),
            elicitation_callback=functools.partial(self._ask, "elicitation/create"),
            sampling_callback=functools.partial(self._ask, "sampling/createMessage"),
            list_roots_callback=functools.partial(self._ask, "roots/list"),
            logging_callback=self._log,
            message_handler=self._notified,
            middleware=[self._speak_for_caller],
        )

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator["Link"]:
        async with self.client, anyio.create_task_group() as self._tasks:
            if not self.is_modern and self.client.server_capabilities.logging:
                with contextlib.suppress(MCPError):
                    await self._send("logging/setLevel", {"level": "debug"})
            yield self
            self._tasks.cancel_scope.cancel()

    @property
    def is_modern(self) -> bool:
        return self.client.protocol_version in MODERN_PROTOCOL_VERSIONS

    @property
    def is_watching(self) -> bool:
        return self._watched is not None

    async def request(self, method: str, params: Json, caller: Caller) -> Json:
        self._callers.append(caller)
        previous = _caller.set(caller)
        if method == "tasks/result":
            self._awaiting[params["taskId"]] = caller
        try:
            return await self._send(method, params, caller.progress)
        finally:
            if method == "tasks/result":
                self._awaiting.pop(params["taskId"], None)
            _caller.reset(previous)
            self._callers.remove(caller)

    async def listing(self, kind: str) -> list[Json]:
        capability, fetch = LISTINGS[kind]
        if getattr(self.client.server_capabilities, capability) is None:
            return []
        entries, cursor = [], None
        for _ in range(MOST_PAGES):
            try:
                page = as_json(await fetch(self.client, cursor=cursor))
            except MCPError as error:
                if error.code == types.METHOD_NOT_FOUND:
                    return []
                raise
            entries += page[kind]
            if not (cursor := page.get("nextCursor")):
                return entries
        raise MCPError(types.INTERNAL_ERROR, f"its list of {kind} never ends")

    async def probe(self) -> None:
        """Return once the board shows any sign of life."""
        while True:
            try:
                await self._send("server/discover" if self.is_modern else "ping", {})
                return
            except SessionNotFoundError:
                raise
            except ConnectionClosedError as error:
                if is_busy(error):
                    return
                if never_ran(error):
                    raise
                await anyio.sleep(0.2)  # that connection was stale, or was shed
            except MCPError:
                return

    async def watch(self, uris: Set[str]) -> None:
        """Hear of changes to the listings, and to exactly those resources that `uris` holds."""
        async with self._watching:
            wanted, had = frozenset(uris), self._watched
            if wanted == had:
                return
            if self.is_modern:
                # The new stream opens before the old one closes, so that no change is missed.
                old = self._stream
                try:
                    self._stream = await self._tasks.start(self._listen, wanted)
                except (MCPError, SubscriptionLost):
                    wanted = None  # the old one may hold the board's last free place
                old.cancel()
            elif (offer := self.client.server_capabilities.resources) and offer.subscribe:
                for uri in wanted ^ (had or set()):
                    verb = "subscribe" if uri in wanted else "unsubscribe"
                    await self._send(f"resources/{verb}", {"uri": uri})
            self._watched = wanted
            self._was_deaf |= wanted is None

    def may_have_missed_news(self) -> bool:
        """Whether it has been without a stream at any time since this was last asked."""
        was_deaf, self._was_deaf = self._was_deaf, not self.is_watching
        return was_deaf

    async def _listen(self, uris: Set[str], task_status: TaskStatus[anyio.CancelScope]) -> None:
        with anyio.CancelScope() as scope:
            async with self.client.listen(
                tools_list_changed=True,
                prompts_list_changed=True,
                resources_list_changed=True,
                resource_subscriptions=sorted(uris),
            ) as events:
                task_status.started(scope)
                with contextlib.suppress(SubscriptionLost):
                    async for event in events:
                        self._on_event(event)
            self._watched, self._was_deaf = None, True
            self.doubted.set()

    def _send(self, method: str, params: Json, progress: Any = None) -> Awaitable[Json]:
        kind = _TaskRequest if "taskId" in params else types.Request[Any, str]
        request = kind(method=method, params=spelt_out(params))
        return self.client.session.send_request(request, _RAW, progress_callback=progress)

    async def _speak_for_caller(self, message: Any, send: Callable[[Any], Awaitable[Json]]) -> Json:
        """Show the board the caller's own name and capabilities, so that its guards hold."""
        if (caller := _caller.get()) and self.is_modern:
            message = message.with_meta(
                {
                    types.CLIENT_INFO_META_KEY: {"name": caller.name, "version": VERSION},
                    types.CLIENT_CAPABILITIES_META_KEY: caller.capabilities,
                    types.LOG_LEVEL_META_KEY: caller.log_level,
                }
            )
        result = await send(message)
        self.on_reply()
        if "task" in result and not self.is_modern:
            return {"content": []} | result  # the SDK knows no tasks, and takes it for a tool's
        return result

    def _likely_caller(self) -> Caller | None:
        """A pipe does not say which call a message belongs to. Never guess between two clients."""
        if caller := _caller.get():
            return caller
        if len({caller.identity for caller in self._callers}) == 1:
            return self._callers[-1]
        return None

    async def _ask(self, method: str, context: object, params: Any = None) -> Any:
        question = {"method": method, "params": as_json(params) if params else {}}
        task = question["params"].get("_meta", {}).get(RELATED_TASK, {}).get("taskId")
        while task and task not in self._awaiting:  # its client has yet to see that it is asked
            await anyio.sleep(0.1)
        caller = self._awaiting[task] if task else self._likely_caller()
        capability = CAPABILITY_FOR[method]
        if not caller:
            raise MCPError(types.INVALID_REQUEST, "The gateway cannot tell which client to ask")
        if not caller.ask or capability not in caller.capabilities:
            raise MCPError(types.INVALID_REQUEST, f"The client does not offer {capability}")
        return spelt_out(await caller.ask(question))

    async def _log(self, params: types.LoggingMessageNotificationParams) -> None:
        caller = self._likely_caller()
        if caller and caller.log and caller.log_level:
            if LOG_LEVELS.index(params.level) >= LOG_LEVELS.index(caller.log_level):
                await caller.log(as_json(params))

    async def _notified(self, message: types.ServerNotification | Exception) -> None:
        if not isinstance(message, Exception) and not self.is_modern:
            if event := event_from_wire(message.method, as_json(message).get("params")):
                self._on_event(event)
