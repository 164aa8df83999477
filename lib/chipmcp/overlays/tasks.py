"""The methods of tasks, in 2025-11-25 and in 2026-07-28's extension."""

from .. import calls, overlays
from ..codec import as_parts, encode
from ..errors import McpError
from ..port import elapsed
from ..stateless import PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..calls import Task
    from ..hints import Any, Json, Parts
    from ..request import Request
    from ..server import Server
    from ..sessions import Session


def _visible(request: "Request") -> "list[Task]":
    if request.modern:
        overlays.task_status.declared(request, True)
    expire(request.server)
    scope = overlays.task_status.scope_of(request)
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
        return overlays.task_status.describe(task)
    task.collected = not task.request
    return overlays.task_status.details(task)


def _list(request: "Request") -> "Json":
    if request.params.get("cursor"):
        raise overlays.failures.invalid_param(request, "cursor")
    return {"tasks": [overlays.task_status.describe(task) for task in _visible(request)]}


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
        overlays.answers.supply(task.request, answers)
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
    return {} if request.modern else overlays.task_status.describe(task)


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
