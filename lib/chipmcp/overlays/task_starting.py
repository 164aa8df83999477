"""Turns a tool call into a task, which runs on while the client polls."""

import asyncio
import time

from .. import calls, heap, overlays
from ..port import ticks_ms
from ..sessions import new_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..calls import Task
    from ..hints import Any, Json
    from ..request import Request
    from ..server import Server
    from ..tools import Tool


def call(request: "Request", tool: "Tool", arguments: "Json") -> "Any":
    """Run a tool as a task if both it and the client want that, and plainly otherwise."""
    wish = None if request.modern else request.params.get("task")
    if request.modern:
        able = tool.task and overlays.task_status.declared(request, tool.task == "required")
        wanted = able and not tool.asks_first
    else:
        wanted = wish is not None and request.need("task", dict) is wish
        if (not tool.task) if wanted else tool.task == "required":
            message = "This tool %s run as a task" % ("cannot" if wanted else "must")
            raise overlays.failures.unknown_method(request, message)
    if not wanted:
        return tool.run(request, arguments)
    task = _create(request, wish and wish.get("ttl"))
    announcement, request.outbox = _announcement(task), None
    outcome = tool.run(request, arguments)
    if hasattr(outcome, "send"):
        calls.start(request, outcome)
    else:
        overlays.task_status.finish(request.server, task, outcome)
    request.server.tasks.append(task)
    return announcement


def detach(request: "Request") -> None:
    if request.modern and request.outbox and overlays.task_status.declared(request, False):
        task = _create(request, None)
        request.server.tasks.append(task)
        calls.release(request, _announcement(task))


def _create(request: "Request", ttl: "Any") -> "Task":
    server = request.server
    server.make_room()
    limit = server.limits.tasks
    while len(server.tasks) >= (min(limit, 4) if heap.critical else limit) and _forget_one(server):
        pass
    if len(server.tasks) >= limit:
        raise overlays.failures.over_limit(request, "tasks", limit)
    longest = server.limits.task_seconds * 1000
    task = request.task = calls.Task()
    calls.shed(request)
    task.key, task.request = new_key(12), request
    task.scope = overlays.task_status.scope_of(request)
    task.ttl = int(ttl) if type(ttl) in (int, float) and 0 <= ttl < longest else longest
    task.since, task.changed = ticks_ms(), asyncio.Event()
    task.created = task.updated = int(time.time())
    server.remind("tasks", task.ttl // 1000)
    return task


def _forget_one(server: "Server") -> bool:
    """Forget the oldest task that has ended, or better one that has been collected too."""
    ended = [task for task in server.tasks if not task.request]
    if ended:
        server.tasks.remove(([task for task in ended if task.collected] or ended)[0])
    return bool(ended)


def _announcement(task: "Task") -> "Json":
    described = overlays.task_status.describe(task)
    return dict(described, resultType="task") if task.scope[0] else {"task": described}
