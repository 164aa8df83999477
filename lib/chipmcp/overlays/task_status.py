"""A task's status: who may see it, how it is written, and how it changes."""

import time

from .. import overlays
from ..codec import as_parts, encode
from ..stateless import CAPABILITIES, PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..calls import Task
    from ..hints import Any, Json, Parts
    from ..request import Request
    from ..server import Server


def declared(request: "Request", required: bool) -> bool:
    """Whether a 2026-07-28 request has the extension."""
    extensions = request.params["_meta"][CAPABILITIES].get("extensions")
    found = type(extensions) is dict and PREFIX + "tasks" in extensions
    if required and not found:
        raise overlays.failures.lacking("tasks", {"extensions": {PREFIX + "tasks": {}}})
    return found


def scope_of(request: "Request") -> "tuple[Any, ...]":
    peer = request.peer
    return request.modern, peer.read_only, not request.modern and peer.session and peer.session.key


def describe(task: "Task") -> "Json":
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


def details(task: "Task") -> "Parts":
    """The members of a 2026-07-28 status, which holds the questions or the outcome too."""
    described, outcome = describe(task), task.outcome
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
            session.notify("tasks/status", describe(task))
        elif task.key in session.topics and session.stream:
            opening = b'{"jsonrpc":"2.0","method":"notifications/tasks","params":{"_meta":%s,'
            session.stream.put([opening % encode(session.meta)] + details(task) + [b"}}"])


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
