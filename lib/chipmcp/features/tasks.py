"""The methods of tasks. `task_life` runs them, and `revisions` knows how each is written."""

from .. import core, features, revisions
from ..base import memory
from ..base.codec import as_parts, encode
from ..base.errors import McpError
from ..core import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.request import Request
    from ..hints import Json, Parts, Pending
    from .task_life import Task

PAGEABLE = True


def _visible(request: "Request") -> "list[Task]":
    scope = revisions.tasks_of(request).scope(request)
    features.task_life.expire(request.server)
    return [task for task in request.server.tasks if task.scope == scope]


def _find(request: "Request") -> "Task":
    for task in _visible(request):
        if task.key == request.params.get("taskId"):
            return task
    request.need("taskId")
    raise core.failures.invalid_param(request, "taskId", "The task is unknown or has expired")


def _get(request: "Request") -> "Json | Parts":
    return revisions.tasks_of(request).status(request.server, _find(request))


def _list(request: "Request") -> "Json":
    if request.params.get("cursor"):
        raise core.failures.invalid_param(request, "cursor")
    return {"tasks": [revisions.tasks_of(task).describe(task) for task in _visible(request)]}


def _result(request: "Request") -> "Parts | Pending":
    task = _find(request)
    if not task.request:
        return _result_of(request, task)
    request.ends_with_client = True
    return memory.holding(__name__, _wait(request, task))


async def _wait(request: "Request", task: "Task") -> "Parts":
    """Meanwhile it carries the task's questions, unless an open stream has."""
    sent = []
    while task.request:
        for question in request.server.questions if request.peer.streams else ():
            is_delivered = question in sent or (question.outbox and question.outbox.reader)
            if question.request is task.request and request.outbox and not is_delivered:
                sent.append(question)
                revisions.sessions.send(question, request.outbox)
        await task.changed.wait()
    return _result_of(request, task)


def _result_of(request: "Request", task: "Task") -> "Parts":
    outcome, task.collected = task.outcome, True
    if outcome is None:
        message = "The task has no result: it is " + task.summary["status"]
        raise core.failures.invalid_param(request, "taskId", message)
    if isinstance(outcome, dict):
        raise McpError(outcome["code"], outcome["message"], outcome.get("data"))
    return as_parts(outcome) + [b',"_meta":' + encode(revisions.about_task(task))]


def _supply(request: "Request") -> "Json":
    task, answers = _find(request), request.need("inputResponses", dict)
    if task.request and request.server.questions and not request.peer.gone:
        features.answers.supply(task.request, answers)
    return {}


def _cancel(request: "Request") -> "Json":
    task = _find(request)
    running = task.request
    if running and running.urgent:
        raise core.failures.invalid_param(
            request, "taskId", "It switches off, so it runs to its end"
        )
    if running:
        calls.cancel(running)
        task.collected = True
    return revisions.tasks_of(request).cancelled(request, task, bool(running))


def exists(request: "Request", key: str) -> bool:
    return any(task.key == key for task in _visible(request))


METHODS = {
    "tasks/get": _get,
    "tasks/cancel": _cancel,
    "tasks/list": _list,
    "tasks/result": _result,
    "tasks/update": _supply,
}
