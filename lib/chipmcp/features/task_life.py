"""A task's life: a tool call becomes one, runs on while the client polls, ends, and expires."""

import asyncio
import time

from .. import core, revisions
from ..base import memory
from ..base.errors import McpError
from ..base.port import elapsed, ticks_ms
from ..core import calls
from ..core.session import new_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.request import Peer, Request
    from ..hints import Any, Json, Message, Outcome, Pending
    from ..server import Server
    from .tools import Tool

PAGEABLE = True

_SIZE = memory.MODULE * 2 // 5  # of a task with a short result


class Task:
    """It has no methods, which would keep this module in the heap."""

    key: str
    revision: "str | None"
    scope: "tuple[Any, ...]"  # requests with the same see it; it starts with `read_only`
    outlives_session: bool
    request: "Request | None"  # None once it has ended
    summary: "Json"  # its id, its status and its times, as a client is given them
    ttl: int
    since: int
    changed: asyncio.Event
    outcome: "Message | Json | None" = None  # the members of the tool's result, or an error's JSON
    collected = False


def call(
    request: "Request", tool: "Tool", arguments: "Json", checked: bool = False
) -> "Message | Json | Pending":
    """Run a tool as a task if both it and the client want that, and plainly otherwise."""
    rules = revisions.tasks_of(request)
    if not rules.is_wanted(request, tool):
        return tool.run(request, arguments, checked)
    task = _create(request, rules.wished_ttl(request))
    announcement, request.outbox = rules.announcement(task), None
    del rules  # which can then make room for the tool's own code
    try:
        outcome: "Any" = tool.run(request, arguments, checked)
    except McpError as error:
        outcome = error
    if hasattr(outcome, "send"):
        calls.start(request, outcome)
    else:
        finish(request.server, task, outcome)
    request.server.tasks.append(task)
    return announcement


def detach(request: "Request") -> None:
    rules = revisions.tasks_of(request)
    if request.outbox and rules.may_detach(request):
        task = _create(request, None)
        request.server.tasks.append(task)
        calls.answer(request, rules.announcement(task))


def _create(request: "Request", ttl: "Any") -> Task:
    server, rules = request.server, revisions.tasks_of(request)
    if len(server.tasks) >= server.limits.tasks and not forget_one(server, request.peer):
        raise core.failures.over_limit(request, "tasks", server.limits.tasks)
    if not memory.has_room(_SIZE, True) and not forget_one(server, request.peer):
        raise core.failures.out_of_memory(request)
    task = request.task = Task()
    calls.outlive_peer(request)
    task.key, task.request, task.revision = new_key(12), request, request.revision
    task.scope, task.outlives_session = rules.scope(request), rules.OUTLIVES_SESSION
    longest, now = server.limits.task_seconds * 1000, _now()
    task.ttl = int(ttl) if type(ttl) in (int, float) and 0 <= ttl < longest else longest
    task.summary = {"taskId": task.key, "status": "working", "createdAt": now, "lastUpdatedAt": now}
    task.since, task.changed = ticks_ms(), asyncio.Event()
    server.remind(__name__, task.ttl // 1000)
    return task


def forget_one(server: "Server", peer: "Peer") -> bool:
    """Forget the oldest task that has ended, or better one that has been collected too."""
    ended = [each for each in server.tasks if not each.request and each.scope[0] >= peer.read_only]
    if ended:
        server.tasks.remove(([task for task in ended if task.collected] or ended)[0])
    return bool(ended)


def _now() -> str:
    return "%04d-%02d-%02dT%02d:%02d:%02dZ" % time.gmtime()[:6]


def update(server: "Server", task: Task, status: str) -> None:
    if not task.request:
        return
    task.changed.set()
    task.changed.clear()
    if status != task.summary["status"]:
        task.summary.update(status=status, lastUpdatedAt=_now())
        revisions.tasks_of(task).publish(server, task)


def finish(server: "Server", task: Task, outcome: "Outcome | None") -> None:
    status = "completed"
    if outcome is None:
        status = "cancelled"
    elif isinstance(outcome, Exception):
        status, outcome = "failed", core.failures.as_json(outcome)
    elif task.request and task.request.failed:
        status = revisions.tasks_of(task).TOOL_ERROR
    task.outcome = outcome
    try:
        update(server, task, status)
    finally:
        task.request = None


def expire(server: "Server") -> "list[int]":
    for task in [task for task in server.tasks if elapsed(task.since) >= task.ttl]:
        server.tasks.remove(task)
        if task.request and not task.request.urgent:
            calls.cancel(task.request)
    return [(task.ttl - elapsed(task.since)) // 1000 for task in server.tasks]
