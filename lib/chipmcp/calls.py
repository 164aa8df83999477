"""Requests whose handlers are still running."""

import asyncio

from . import heap, overlays
from .outbox import Outbox
from .request import Peer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any
    from .request import Request
    from .server import Server


class Task:
    """A call that the client polls for. Its logic is in the `tasks` overlay."""

    key: str
    scope: "tuple[Any, ...]"  # modern, read-only, session: requests with the same three see it
    request: "Any"  # None once it has ended
    ttl: int
    since: int
    created: int
    updated: int
    changed: asyncio.Event
    status = "working"
    outcome: "Any" = None  # the members of the tool's result, or an error's JSON
    collected = False

    async def result(self, waiter: "Request") -> "Any":
        sent: "list[str]" = []
        while self.request:
            if waiter.server.questions and waiter.peer.streams:
                overlays.questions.send(self.request, waiter.outbox, sent)
            await self.changed.wait()
        return overlays.tasks.result_of(waiter, self)


def outbox_of(request: "Request") -> Outbox:
    """Make the client wait for this request's messages."""
    request.outbox = request.outbox or Outbox(request.server.limits)
    return request.outbox


def start(request: "Request", handler: "Any") -> None:
    """Run a coroutine in the background. It has not begun, so a refusal has moved nothing."""
    server = request.server
    if request.peer.crowded and not request.task:
        raise overlays.failures.over_limit(request, "connections", server.limits.connections)
    # The first call needs no look at the heap, which keeps the common case quick.
    if server.calls and not server.make_room():
        if len(server.calls) > 2 and heap.room < heap.EXHAUSTED:
            raise overlays.failures.out_of_memory(request)
    if len(server.calls) >= server.limits.calls and not overlays.relief.end_unanswered(server):
        raise overlays.failures.over_limit(request, "calls", server.limits.calls)
    request.job = asyncio.create_task(_run(request, handler))
    server.calls.append(request)


async def _run(request: "Request", handler: "Any") -> None:
    try:
        outcome = await handler
    except asyncio.CancelledError:
        outcome = None
    except Exception as error:
        outcome = error
    _finish(request, outcome)


def cancel(request: "Request") -> None:
    for question in request.server.questions:
        if question.request is request and question.outbox:
            overlays.questions.withdraw(question)
    if request in request.server.calls and request.job is not asyncio.current_task():
        request.job.cancel()
    _finish(request, None)  # here, since a job that is cancelled before it begins runs no code


def _finish(request: "Request", outcome: "Any") -> None:
    if request in request.server.calls:
        request.server.calls.remove(request)
        task = request.task
        try:
            release(request, outcome)
            if task:
                overlays.task_status.finish(request.server, task, outcome)
            if outcome is None and request.server.observers:
                overlays.results.report_unfinished(request, "Cancelled.")
        finally:
            if task and task.request:  # memory ran out before it could be ended properly
                task.status, task.request = "failed", None
                task.changed.set()


def release(request: "Request", outcome: "Any") -> None:
    """Reply to the client, if it still waits. With no outcome, it gets no reply."""
    outbox, request.outbox, reply = request.outbox, None, None
    if outbox:
        try:
            reply = None if outcome is None else request.reply(outcome)
        except Exception as error:
            reply = request.reply(error)
        finally:
            outbox.finish(reply)


def shed(request: "Request") -> None:
    """A call that outlives its request lets go of the request's head, which is large."""
    peer, request.peer = request.peer, Peer()
    request.peer.session, request.peer.read_only = peer.session, peer.read_only


def hang_up(server: "Server", outbox: Outbox) -> None:
    """The client that read this outbox has gone."""
    for index in range(len(server.calls) - 1, -1, -1):  # a copy might not fit, and leave them all
        request = server.calls[index]
        if request.outbox is not outbox:
            continue
        if request.modern or (request.method == "tasks/result" and not outbox.name):
            cancel(request)
        else:  # before 2026-07-28 a broken stream cancels no work: the client may resume it
            shed(request)
