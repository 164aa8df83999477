"""The gateway's own MCP server: answers listings from memory and passes the rest to the fleet."""

import contextlib
import functools
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import ListenHandler
from mcp.shared.exceptions import MCPError
from mcp.shared.message import ServerMessageMetadata
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import RootModel

from chipmcp_tools.gateway import tasks
from chipmcp_tools.gateway.caller import CAPABILITY_FOR, TASKS, Caller, Json, as_json
from chipmcp_tools.gateway.directory import Directory
from chipmcp_tools.gateway.failures import Unreachable
from chipmcp_tools.gateway.http import session_of
from chipmcp_tools.gateway.link import VERSION
from chipmcp_tools.gateway.questions import HeldCalls, answering
from chipmcp_tools.gateway.sessions import Sessions, check_subscriptions

Context = ServerRequestContext[Any]

GREETING_SECONDS = 2
RESOURCE_NOT_FOUND = -32002  # until 2026-07-28, which uses INVALID_PARAMS
MODERN_FIELDS = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
LISTED = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
FORWARDED = {
    "tools/call": ("name", "arguments", "inputResponses", "requestState"),
    "prompts/get": ("name", "arguments", "inputResponses", "requestState"),
    "resources/read": ("uri", "inputResponses", "requestState"),
    "completion/complete": ("ref", "argument", "context"),
}
TASK_METHODS = ("tasks/get", "tasks/update", "tasks/cancel", "tasks/result", "tasks/list")
TASKS_REVISION = "2025-11-25"  # the only one before 2026-07-28 that has tasks
NEW_TASK = "chipmcp/task"  # carries one past the SDK, which takes every result for a tool's


class Gateway(Server[Any]):
    def __init__(self, fleet: Directory) -> None:
        super().__init__("chipmcp-gateway", version=VERSION, get_tool_input_schema=self._schema)
        self._fleet = fleet
        self._held = HeldCalls()
        self._sessions = Sessions(fleet)
        self._listen_handler = ListenHandler(fleet)
        self.middleware += [self._greet, _reveal_task]
        handlers: dict[str, Callable[[Context, Json], Awaitable[Json]]] = {
            **dict.fromkeys(LISTED, self._list),
            **dict.fromkeys(FORWARDED, self._forward),
            **dict.fromkeys(TASK_METHODS, self._task),
            "resources/subscribe": self._subscribe,
            "resources/unsubscribe": self._unsubscribe,
            "logging/setLevel": self._set_level,
        }
        for method, handler in handlers.items():
            self.add_request_handler(method, RootModel[Json], functools.partial(_in_era, handler))
        self.add_request_handler(
            "subscriptions/listen", types.SubscriptionsListenRequestParams, self._listen
        )
        self.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._sessions.attend
        )

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(True, True, True))

    async def _greet(self, ctx: Context, call_next: Callable[[Context], Awaitable[Any]]) -> Any:
        result = await call_next(ctx)
        if ctx.method in ("initialize", "server/discover"):
            with anyio.move_on_after(GREETING_SECONDS):
                await self._fleet.settled()
            if instructions := self._fleet.instructions():
                result["instructions"] = instructions
            offered = result["capabilities"]
            if ctx.method == "server/discover":
                offered["extensions"] = offered.get("extensions", {}) | {TASKS: {}}
            elif result["protocolVersion"] == TASKS_REVISION:
                offered["tasks"] = {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}}
        return result

    def _schema(self, name: str) -> Json | None:
        upstream = self._fleet.known(name)
        tools = upstream.listings["tools"] if upstream else ()
        return next((tool["inputSchema"] for tool in tools if tool["name"] == name), None)

    async def _list(self, ctx: Context, params: Json) -> Json:
        await self._fleet.settled()
        kind = LISTED[ctx.method]
        entries = self._fleet.listing(kind)
        if kind == "tools" and not _is_modern(ctx):
            entries = [_with_object_output(tool) for tool in entries]
        return {kind: entries}

    async def _forward(self, ctx: Context, params: Json) -> Json:
        has_tasks = ctx.method == "tools/call" and ctx.protocol_version == TASKS_REVISION
        wish = params.get("task") if has_tasks else None
        params = {key: params[key] for key in FORWARDED[ctx.method] if params.get(key) is not None}
        try:
            if wish is not None:
                return await self._start_task(ctx, params, wish)
            return await self._relay(ctx, await self._fleet.resolved(ctx.method, params))
        except Unreachable as error:
            if ctx.method != "tools/call" or wish is not None:
                raise
            return {"content": [{"type": "text", "text": error.message}], "isError": True}
        except MCPError as error:
            if ctx.method == "completion/complete" and error.code == types.METHOD_NOT_FOUND:
                return {"completion": {"values": []}}
            if "uri" in params and error.code in (RESOURCE_NOT_FOUND, types.INVALID_PARAMS):
                if isinstance(error.data, dict) and "uri" in error.data:
                    code = types.INVALID_PARAMS if _is_modern(ctx) else RESOURCE_NOT_FOUND
                    raise MCPError(code, error.message, error.data | {"uri": params["uri"]})
            raise

    async def _relay(self, ctx: Context, params: Json) -> Json:
        send, caller = functools.partial(self._fleet.request, ctx.method), self._caller(ctx)
        if not _is_modern(ctx) or self._fleet.is_own(ctx.method, params):
            return await answering(send, caller, params)
        if not self._held.resumes(params):
            if (await self._fleet.owner_of(params).connected()).is_modern:
                return await send(caller, params)
        if ctx.method == "tools/call":
            send = functools.partial(tasks.call_older, self._fleet)
        return await self._held.run(send, caller, params)

    async def _start_task(self, ctx: Context, params: Json, wish: Json) -> Json:
        if await tasks.support_of(self._fleet, params["name"]) == "forbidden":
            raise MCPError(types.METHOD_NOT_FOUND, "This tool cannot run as a task")
        params = await self._fleet.resolved(ctx.method, params)
        task = await self._sessions.of(ctx).tasks.start(self._caller(ctx), params, wish)
        return {"content": [], "_meta": {NEW_TASK: task}}

    async def _task(self, ctx: Context, params: Json) -> Json:
        params = {key: params[key] for key in ("taskId", "inputResponses") if key in params}
        if _is_modern(ctx) and ctx.method in ("tasks/result", "tasks/list"):
            raise MCPError(types.METHOD_NOT_FOUND, "Method not found")
        if ctx.method != "tasks/list" and not isinstance(params.get("taskId"), str):
            raise MCPError(types.INVALID_PARAMS, "Missing or invalid params.taskId")
        if _is_modern(ctx):
            return await self._fleet.request(ctx.method, self._caller(ctx), params)
        return await self._sessions.of(ctx).tasks.answer(ctx.method, self._caller(ctx), params)

    def _caller(self, ctx: Context) -> Caller:
        session, meta = ctx.session, (ctx.params or {}).get("_meta") or {}

        async def ask(question: Json) -> Json:
            request: Any = types.Request[Any, str](
                method=question["method"], params=question.get("params")
            )
            related = ServerMessageMetadata(related_request_id=ctx.request_id)
            return (await session.send_request(request, RootModel[Json], metadata=related)).root

        async def log(params: Json) -> None:
            message: Any = types.Notification[Any, str](
                method="notifications/message", params=params
            )
            await session.send_notification(message, ctx.request_id)

        offered = as_json(session.client_capabilities) if session.client_capabilities else {}
        client = session.client_params.client_info.name if session.client_params else "a client"
        caller = Caller(
            name=f"{client} via gateway",
            # Over stdio there is one client. Over HTTP a request with no session could be anyone's.
            identity=ctx.request is not None and (session_of(ctx.request) or object()),
            capabilities={key: offered[key] for key in CAPABILITY_FOR.values() if key in offered},
            ask=ask,
            progress=session.report_progress if "progressToken" in meta else None,
            log=log,
            log_level=meta.get(types.LOG_LEVEL_META_KEY),
        )
        if not _is_modern(ctx):
            caller.log_level = self._sessions.of(ctx).log_level
        elif TASKS in offered.get("extensions", ()):
            caller.capabilities["extensions"] = {TASKS: {}}
        return caller

    async def _subscribe(self, ctx: Context, params: Json) -> Json:
        await self._fleet.settled()
        await self._sessions.subscribe(ctx, params["uri"])
        return {}

    async def _unsubscribe(self, ctx: Context, params: Json) -> Json:
        await self._sessions.of(ctx).unsubscribe(params["uri"])
        return {}

    async def _set_level(self, ctx: Context, params: Json) -> Json:
        self._sessions.of(ctx).log_level = params["level"]
        return {}

    async def _listen(self, ctx: Context, params: types.SubscriptionsListenRequestParams) -> Any:
        uris = params.notifications.resource_subscriptions or ()
        check_subscriptions(len(uris))
        await self._fleet.settled()
        async with contextlib.AsyncExitStack() as watches:
            for uri in uris:
                await watches.enter_async_context(self._fleet.watching(uri))
            return await self._listen_handler(ctx, params)


def _is_modern(ctx: Context) -> bool:
    return ctx.protocol_version in MODERN_PROTOCOL_VERSIONS


async def _reveal_task(ctx: Context, call_next: Callable[[Context], Awaitable[Any]]) -> Any:
    result = await call_next(ctx)
    task = ctx.method == "tools/call" and result.get("_meta", {}).get(NEW_TASK)
    return {"task": task} if task else result


async def _in_era(
    handler: Callable[[Context, Json], Awaitable[Json]], ctx: Context, params: RootModel[Json]
) -> Json:
    """Run a handler, and shape its result for the client's era, whatever the board's was."""
    result = await handler(ctx, params.root)
    (meta := result.pop("_meta", None) or {}).pop(types.SERVER_INFO_META_KEY, None)
    if meta:
        result["_meta"] = meta
    if _is_modern(ctx):
        return MODERN_FIELDS | result
    if not isinstance(result.get("structuredContent", {}), dict):
        del result["structuredContent"]
    return {key: value for key, value in result.items() if key not in MODERN_FIELDS}


def _with_object_output(tool: Json) -> Json:
    """Older revisions allow only objects as structured results."""
    if "outputSchema" in tool and tool["outputSchema"].get("type") != "object":
        return {key: value for key, value in tool.items() if key != "outputSchema"}
    return tool
