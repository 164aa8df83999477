"""Tool calls that run on while the client polls: 2025-11-25's tasks and 2026-07-28's extension."""

import asyncio
import time

from .. import calls, heap, overlays
from ..codec import as_parts, encode
from ..errors import McpError
from ..port import elapsed, ticks_ms
from ..sessions import new_key
from ..stateless import CAPABILITIES, PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..calls import Task
    from ..hints import Any, Json, Parts
    from ..request import Request
    from ..server import Server
    from ..sessions import Session
    from ..tools import Tool


def call(request: "Request", tool: "Tool", arguments: "Json") -> "Any":
    """Run a tool as a task if both it and the client want that, and plainly otherwise."""
    wish = None if request.modern else request.params.get("task")
    if request.modern:
        wanted = tool.task and _declared(request, tool.task == "required") and not tool.asks_first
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
        finish(request.server, task, outcome)
    request.server.tasks.append(task)
    return announcement


def detach(request: "Request") -> None:
    if request.modern and request.outbox and _declared(request, False):
        task = _create(request, None)
        request.server.tasks.append(task)
        calls.release(request, _announcement(task))


def _declared(request: "Request", required: bool) -> bool:
    """Whether a 2026-07-28 request has the extension."""
    extensions = request.params["_meta"][CAPABILITIES].get("extensions")
    declared = type(extensions) is dict and PREFIX + "tasks" in extensions
    if required and not declared:
        raise overlays.failures.lacking("tasks", {"extensions": {PREFIX + "tasks": {}}})
    return declared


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
    task.key, task.request, task.scope = new_key(12), request, _scope(request)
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


def _scope(request: "Request") -> "tuple[Any, ...]":
    peer = request.peer
    return request.modern, peer.read_only, not request.modern and peer.session and peer.session.key


def _describe(task: "Task") -> "Json":
    unit = "Ms" if task.scope[0] else ""
    return {
        "taskId": task.key,
        "status": task.status,
        "createdAt": _timestamp(task.created),
        "lastUpdatedAt": _timestamp(task.updated),
        "ttl" + unit: task.ttl,
        "pollInterval" + unit: 500,
    }


def _timestamp(seconds: int) -> str:
    return "%04d-%02d-%02dT%02d:%02d:%02dZ" % time.gmtime(seconds)[:6]  # pyright: ignore


def _announcement(task: "Task") -> "Json":
    return dict(_describe(task), resultType="task") if task.scope[0] else {"task": _describe(task)}


def _details(task: "Task") -> "Parts":
    """The members of a 2026-07-28 status, which holds the questions or the outcome too."""
    described, outcome = _describe(task), task.outcome
    if task.status == "input_required":
        described["inputRequests"] = overlays.questions.bodies(task.request)
    elif type(outcome) is dict:
        described.update(error=outcome, statusMessage=outcome["message"])
    elif outcome:
        opening = encode(described)[1:-1] + b',"result":{"resultType":"complete",'
        return [opening] + as_parts(outcome) + [b"}"]
    return [encode(described)[1:-1]]


def update(server: "Server", task: "Task", status: str) -> None:
    if not task.request:
        return
    task.changed.set()
    task.changed.clear()
    if status == task.status:
        return
    task.status, task.updated = status, int(time.time())
    for session in server.sessions.values():
        if session.key == task.scope[2]:
            session.notify("tasks/status", _describe(task))
        elif task.key in session.topics and session.stream:
            opening = b'{"jsonrpc":"2.0","method":"notifications/tasks","params":{"_meta":%s,'
            session.stream.put([opening % encode(session.meta)] + _details(task) + [b"}}"])


def finish(server: "Server", task: "Task", outcome: "Any") -> None:
    # 2025-11-25 counts a tool's own error as a failure; 2026-07-28 does not.
    failed = isinstance(outcome, Exception) or (task.request.failed and not task.scope[0])
    try:
        task.outcome = (
            overlays.failures.as_json(outcome) if isinstance(outcome, Exception) else outcome
        )
        update(
            server, task, "cancelled" if outcome is None else "failed" if failed else "completed"
        )
    finally:
        task.request = None
        del task.changed


def _visible(request: "Request") -> "list[Task]":
    if request.modern:
        _declared(request, True)
    expire(request.server)
    scope = _scope(request)
    return [task for task in request.server.tasks if task.scope == scope]


def _find(request: "Request") -> "Task":
    for task in _visible(request):
        if task.key == request.params.get("taskId"):
            return task
    request.need("taskId")
    raise overlays.failures.invalid_param(request, "taskId", "The task is unknown or has expired")


def _get(request: "Request") -> "Any":
    task = _find(request)
    if not request.modern:
        return _describe(task)
    task.collected = not task.request
    return _details(task)


def _list(request: "Request") -> "Json":
    if request.params.get("cursor"):
        raise overlays.failures.invalid_param(request, "cursor")
    return {"tasks": [_describe(task) for task in _visible(request)]}


def _result(request: "Request") -> "Any":
    task = _find(request)
    return task.result(request) if task.request else result_of(request, task)


def result_of(request: "Request", task: "Task") -> "Parts":
    outcome, task.collected = task.outcome, True
    if outcome is None:
        raise overlays.failures.invalid_param(
            request, "taskId", "The task has no result: it is " + task.status
        )
    if type(outcome) is dict:
        raise McpError(outcome["code"], outcome["message"], outcome.get("data"))
    return as_parts(outcome) + [
        b',"_meta":' + encode({PREFIX + "related-task": {"taskId": task.key}})
    ]


def _supply(request: "Request") -> "Json":
    task, answers = _find(request), request.need("inputResponses", dict)
    if task.request and request.server.questions:
        overlays.questions.supply(task.request, answers)
    return {}


def _cancel(request: "Request") -> "Json":
    task = _find(request)
    if task.request:
        calls.cancel(task.request)
        task.collected = True
    elif not request.modern:
        raise overlays.failures.invalid_param(
            request, "taskId", "The task is already " + task.status
        )
    return {} if request.modern else _describe(task)


def subscribe(request: "Request", listener: "Session", key: str) -> bool:
    known = any(task.key == key for task in _visible(request))
    if known:
        listener.topics = listener.topics or {}
        listener.topics[key] = False
    return known


def expire(server: "Server") -> "list[int]":
    for task in [task for task in server.tasks if elapsed(task.since) >= task.ttl]:
        server.tasks.remove(task)
        if task.request:
            calls.cancel(task.request)
    return [(task.ttl - elapsed(task.since)) // 1000 for task in server.tasks]


METHODS = (
    {"tasks/get": _get, "tasks/cancel": _cancel, "tasks/list": _list, "tasks/result": _result},
    {"tasks/get": _get, "tasks/cancel": _cancel, "tasks/update": _supply},
)
