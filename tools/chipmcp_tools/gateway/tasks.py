"""Carries tasks between protocol eras. A task lives on its board, and its id names that board.

Under 2026-07-28 the tool decides to be a task, and a status holds its questions and its result.
Under 2025-11-25 the client asks for a task, and tasks/result waits for both.
"""

import functools
import secrets
from dataclasses import replace
from datetime import UTC, datetime

import anyio
from mcp.shared.exceptions import MCPError
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND

from chipmcp_tools.gateway.caller import RELATED_TASK, TASKS, Caller, Json
from chipmcp_tools.gateway.fleet import Fleet
from chipmcp_tools.gateway.questions import answering

MOST_TASKS = 64  # that a session remembers
ENDED = ("completed", "failed", "cancelled")


async def support_of(fleet: Fleet, name: str) -> str:
    """Whether a tool as a task is "forbidden", "optional" or "required"."""
    return (await fleet.entry("tools", name)).get("execution", {}).get("taskSupport", "forbidden")


async def call_older(fleet: Fleet, caller: Caller, params: Json) -> Json:
    """A plain call of an older server's tool, even of one that runs only as a task."""
    if await support_of(fleet, params["name"]) != "required":
        return await fleet.request("tools/call", caller, params)
    result = await fleet.request("tools/call", caller, params | {"task": {}})
    if "task" not in result:
        return result
    return await fleet.request("tasks/result", caller, {"taskId": result["task"]["taskId"]})


class SessionTasks:
    """The tasks of one 2025-11-25 client."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        # Each one's last status, once it has ended. A board may forget a status that has been read.
        self._known: dict[str, Json | None] = {}

    async def start(self, caller: Caller, params: Json, wish: Json) -> Json:
        """Call a tool, and return its task. A board that answers at once has ended that already."""
        if not await self._is_modern(params):
            if await support_of(self._fleet, params["name"]) != "forbidden":
                params = params | {"task": wish}
        send = functools.partial(self._fleet.request, "tools/call")
        result = await answering(send, _with_tasks(caller), params)
        if result.get("resultType") == "task":
            task, ending = _older(result), None
        elif "task" in result:
            task, ending = result["task"], None
        else:
            now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
            ending = {"taskId": secrets.token_hex(12), "status": "completed", "result": result}
            ending |= {"createdAt": now, "lastUpdatedAt": now}
            task = _older(ending)
        self._known[task["taskId"]] = ending
        if len(self._known) > MOST_TASKS:
            del self._known[next(iter(self._known))]
        return task

    async def answer(self, method: str, caller: Caller, params: Json) -> Json:
        if method == "tasks/list":
            return {"tasks": await self._list(caller)}
        if method == "tasks/update":
            raise MCPError(METHOD_NOT_FOUND, "Method not found")
        key, caller = params["taskId"], _with_tasks(_asked_for(caller, params["taskId"]))
        if not self._known.get(key) and not await self._is_modern(params):
            return await self._fleet.request(method, caller, params)
        status = await self._status(caller, key)
        if method == "tasks/result":
            return await self._result(caller, status)
        if method == "tasks/cancel":
            if status["status"] in ENDED:
                raise MCPError(INVALID_PARAMS, f"The task is already {status['status']}")
            await self._fleet.request(method, caller, params)
            status = await self._status(caller, key)
        return _older(status)

    async def _is_modern(self, params: Json) -> bool:
        await self._fleet.look_for(params)
        return (await self._fleet.owner_of(params).connected()).is_modern

    async def _list(self, caller: Caller) -> list[Json]:
        tasks = []
        for key in list(self._known):
            try:
                tasks.append(await self.answer("tasks/get", caller, {"taskId": key}))
            except MCPError as error:
                if error.code != INVALID_PARAMS:
                    raise
                self._known.pop(key, None)  # it has expired
        return tasks

    async def _status(self, caller: Caller, key: str) -> Json:
        status = self._known.get(key)
        status = status or await self._fleet.request("tasks/get", caller, {"taskId": key})
        if status["status"] in ENDED and key in self._known:
            self._known[key] = status
        return status

    async def _result(self, caller: Caller, status: Json) -> Json:
        key = status["taskId"]
        while status["status"] not in ENDED:
            if caller.ask and (questions := status.get("inputRequests")):
                answers = {name: await caller.ask(asked) for name, asked in questions.items()}
                update = {"taskId": key, "inputResponses": answers}
                await self._fleet.request("tasks/update", caller, update)
            else:
                await anyio.sleep(max(status.get("pollIntervalMs") or 500, 100) / 1000)
            status = await self._status(caller, key)
        if error := status.get("error"):
            raise MCPError(error.get("code", INTERNAL_ERROR), error["message"], error.get("data"))
        if "result" not in status:
            raise MCPError(INVALID_PARAMS, f"The task has no result: it is {status['status']}")
        return _related(status["result"], key)


def _related(value: Json, key: str) -> Json:
    return value | {"_meta": value.get("_meta", {}) | {RELATED_TASK: {"taskId": key}}}


def _asked_for(caller: Caller, key: str) -> Caller:
    """Each question names its task, by the id that the client knows."""
    if not (ask := caller.ask):
        return caller
    return replace(
        caller, ask=lambda asked: ask(asked | {"params": _related(asked.get("params", {}), key)})
    )


def _with_tasks(caller: Caller) -> Caller:
    return replace(caller, capabilities=caller.capabilities | {"extensions": {TASKS: {}}})


def _older(status: Json) -> Json:
    """A 2026-07-28 status as 2025-11-25 has it, where a tool's own error fails its task."""
    shared = ("taskId", "status", "statusMessage", "createdAt", "lastUpdatedAt")
    task = {key: status[key] for key in shared if key in status}
    task |= {"ttl": status.get("ttlMs"), "pollInterval": status.get("pollIntervalMs", 500)}
    return task | {"status": "failed"} if status.get("result", {}).get("isError") else task
