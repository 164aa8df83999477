"""Tool calls that run on while the client polls: 2025-11-25's tasks and 2026-07-28's extension."""

import asyncio
import time

from .encoding import as_parts, encode
from .errors import METHOD_NOT_FOUND, McpError, over_limit
from .port import elapsed, ticks_ms
from .request import error_object
from .sessions import new_key
from .stateless import CAPABILITIES, PREFIX, lacking

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Json, Parts
    from .request import Request
    from .server import Server
    from .sessions import Audience
    from .tools import Tool


def _now() -> str:
    return "%04d-%02d-%02dT%02d:%02d:%02dZ" % time.gmtime()[:6]


def _scope(request: "Request") -> "tuple[Any, ...]":
    """Requests with equal scopes see the same tasks."""
    peer = request.peer
    return request.modern, peer.read_only, not request.modern and peer.session and peer.session.key


class Task:
    status = "working"
    outcome: "Any" = None  # the tool's result, or an McpError
    collected = False

    def __init__(self, request: "Request", ttl: "Any" = None) -> None:
        longest = request.server.limits.task_seconds * 1000
        self.server = request.server
        self.request: "Any" = request  # None once the task has ended
        self.scope = _scope(request)
        self.modern = request.modern
        self.key = new_key(12)
        self.ttl = int(ttl) if type(ttl) in (int, float) and 0 <= ttl < longest else longest
        self.since = ticks_ms()
        self.created = self.updated = _now()
        self.changed = asyncio.Event()

    def describe(self) -> "Json":
        unit = "Ms" if self.modern else ""
        return {
            "taskId": self.key,
            "status": self.status,
            "createdAt": self.created,
            "lastUpdatedAt": self.updated,
            "ttl" + unit: self.ttl,
            "pollInterval" + unit: 500,
        }

    def announcement(self) -> "Json":
        described = self.describe()
        return dict(described, resultType="task") if self.modern else {"task": described}

    def details(self) -> "Parts":
        """The members of a 2026-07-28 status, which holds the questions or the outcome too."""
        described, outcome = self.describe(), self.outcome
        if self.status == "input_required" and self.server.questions:
            described["inputRequests"] = self.server.questions.bodies(self.request)
        elif isinstance(outcome, Exception):
            described.update(error=error_object(outcome), statusMessage=str(outcome))
        elif outcome:
            opening = encode(described)[1:-1] + b',"result":{"resultType":"complete",'
            return [opening] + as_parts(outcome) + [b"}"]
        return [encode(described)[1:-1]]

    def tagged(self, params: "Json") -> "Json":
        return dict(params, _meta={PREFIX + "related-task": {"taskId": self.key}})

    def update(self, status: str) -> None:
        if not self.request:
            return
        self.changed.set()
        self.changed.clear()
        if status == self.status:
            return
        self.status, self.updated = status, _now()
        for key, audience in self.server.audiences.items():
            if not self.modern and key == self.scope[2]:
                audience.notify("tasks/status", self.describe())
            elif self.key in audience.topics:
                opening = b'{"jsonrpc":"2.0","method":"notifications/tasks","params":{"_meta":%s,'
                audience.stream.put([opening % encode(audience.meta)] + self.details() + [b"}}"])

    def finish(self, outcome: "Any") -> None:
        if not self.request:
            return
        # 2025-11-25 counts a tool's own error as a failure; 2026-07-28 does not.
        failed = self.request.failed and not self.modern
        if isinstance(outcome, Exception):
            error = error_object(outcome)  # reports a crash once, and lets its traceback go
            outcome, failed = McpError(error["code"], error["message"], error.get("data")), True
        self.outcome = outcome
        try:
            self.update("cancelled" if outcome is None else "failed" if failed else "completed")
        finally:
            self.request = None


class Tasks:
    def __init__(self, server: "Server") -> None:
        self.server = server
        self.held: "list[Task]" = []

    def call(self, request: "Request", tool: "Tool") -> "Any":
        """Run a tool as a task if both it and the client want that, and plainly otherwise."""
        wish = request.params.get("task")
        if request.modern:
            wanted = tool.task and _declared(request, tool.task == "required")
        else:
            wanted = wish is not None
            if wanted and type(wish) is not dict:
                raise request.invalid("task")
            if (not tool.task) if wanted else tool.task == "required":
                message = "This tool %s run as a task" % ("cannot" if wanted else "must")
                raise McpError(METHOD_NOT_FOUND, message, {"method": request.method})
        if not wanted or (request.modern and tool.asks_first):
            return tool.run(request, request.arguments)
        task = self._create(request, None if request.modern else request.params["task"].get("ttl"))
        announcement, request.outbox = task.announcement(), None
        outcome = tool.run(request, request.arguments)
        if hasattr(outcome, "send"):
            request.start(outcome)
        else:
            task.finish(outcome)
        self.held.append(task)
        return announcement

    def detach(self, request: "Request") -> None:
        if request.modern and request.outbox and _declared(request, False):
            task = self._create(request, None)
            self.held.append(task)
            request.release(task.announcement())

    def _create(self, request: "Request", ttl: "Any") -> Task:
        limit = self.server.limits.tasks
        if len(self.held) >= limit:
            ended = [task for task in self.held if not task.request]
            if not ended:
                raise over_limit("tasks", limit)
            self.held.remove(([task for task in ended if task.collected] or ended)[0])
        task = request.task = Task(request, ttl)
        return task

    def _visible(self, request: "Request") -> "list[Task]":
        if request.modern:
            _declared(request, True)
        self.expire(self.server)
        scope = _scope(request)
        return [task for task in self.held if task.scope == scope]

    def _find(self, request: "Request") -> Task:
        visible, key = self._visible(request), request.need("taskId")
        for task in visible:
            if task.key == key:
                return task
        raise request.invalid("taskId", "The task is unknown or has expired")

    def get(self, request: "Request") -> "Any":
        task = self._find(request)
        if not request.modern:
            return task.describe()
        task.collected = not task.request
        return task.details()

    def list(self, request: "Request") -> "Json":
        if request.params.get("cursor"):
            raise request.invalid("cursor")
        return {"tasks": [task.describe() for task in self._visible(request)]}

    def result(self, request: "Request") -> "Any":
        task = self._find(request)
        return self._await_result(request, task) if task.request else _result(request, task)

    async def _await_result(self, request: "Request", task: Task) -> "Parts":
        while task.request:
            for question in self.server.questions.of(task.request) if self.server.questions else ():
                if request.peer.streams and not question.sent:
                    question.send(request.outbox)
            await task.changed.wait()
        return _result(request, task)

    def update(self, request: "Request") -> "Json":
        task, answers = self._find(request), request.need("inputResponses", dict)
        if self.server.questions:
            self.server.questions.supply(task.request, answers)
        return {}

    def cancel(self, request: "Request") -> "Json":
        task = self._find(request)
        if task.request:
            task.request.cancel()
            task.collected = True
        elif not request.modern:
            raise request.invalid("taskId", "The task has already ended: " + task.status)
        return {} if request.modern else task.describe()

    def subscribe(self, request: "Request", audience: "Audience", key: str) -> bool:
        known = any(task.key == key for task in self._visible(request))
        if known:
            audience.topics = audience.topics or {}
            audience.topics[key] = False
        return known

    def expire(self, server: "Server") -> None:
        for task in [task for task in self.held if elapsed(task.since) > task.ttl]:
            self.held.remove(task)
            if task.request:
                task.request.cancel()


def _result(request: "Request", task: Task) -> "Parts":
    task.collected = True
    if task.outcome is None:
        raise request.invalid("taskId", "The task was cancelled")
    if isinstance(task.outcome, McpError):
        raise McpError(task.outcome.code, str(task.outcome), task.outcome.data)
    return as_parts(task.outcome) + [b"," + encode(task.tagged({}))[1:-1]]


def _declared(request: "Request", required: bool) -> bool:
    """Whether a 2026-07-28 request has the extension."""
    extensions = request.params["_meta"][CAPABILITIES].get("extensions")
    declared = type(extensions) is dict and PREFIX + "tasks" in extensions
    if required and not declared:
        raise lacking("tasks", {"extensions": {PREFIX + "tasks": {}}})
    return declared


def install(server: "Server") -> None:
    tasks = server.tasks = Tasks(server)
    server.methods.update({"tasks/get": tasks.get, "tasks/cancel": tasks.cancel})
    server.era_methods[False].update({"tasks/list": tasks.list, "tasks/result": tasks.result})
    server.era_methods[True]["tasks/update"] = tasks.update
    server.chores.append(tasks.expire)
