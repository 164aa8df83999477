"""Requests whose handlers are still running."""

import asyncio

from .. import core
from ..base import memory
from ..base.errors import McpError
from .outbox import Outbox
from .request import Peer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Outcome, Pending
    from ..server import Server
    from .request import Request

_CALL = memory.MODULE // 2  # bytes while it waits, with its task, its frames and its outbox


def outbox_of(request: "Request") -> Outbox:
    """Make the client wait for this request's messages."""
    outbox = request.outbox = request.outbox or Outbox(request.server.limits)
    return outbox


def start(request: "Request", pending: "Pending") -> None:
    """Run a coroutine in the background. It has not begun, so a refusal has moved nothing."""
    server = request.server
    limit = server.limits.calls
    if not (request.urgent and len(server.calls) < 2 * limit):
        if request.peer.crowded and not request.task:
            raise core.failures.over_limit(request, "connections", server.limits.connections)
        if len(server.calls) >= limit and not server.end_unanswered(request.peer):
            raise core.failures.over_limit(request, "calls", limit)
        if not memory.has_room(_CALL, True):
            raise core.failures.out_of_memory(request)
    request.job = asyncio.create_task(_run(request, pending))
    server.calls.append(request)


async def _run(request: "Request", pending: "Pending") -> None:
    try:
        outcome = await pending
    except asyncio.CancelledError:
        cancel(request, "The call was cancelled.")
    except Exception as error:
        _finish(request, error)
    else:
        _finish(request, outcome)
        del outcome
    del request, pending  # asyncio's queue can keep a finished task, and this frame with it


def cancel(request: "Request", reason: str = "") -> None:
    """With no reason, the client has asked for it or has gone, and expects no reply."""
    if request in request.server.calls:
        if request.job is not asyncio.current_task():
            request.job.cancel()
        if reason or not request.peer.streams:  # only a stream can end without a reply
            answer(request, McpError(-32800, reason or "The call was cancelled."))
        _finish(request, None)  # here, since a job that is cancelled before it begins runs no code
        request.report(reason or "Cancelled.")


def _finish(request: "Request", outcome: "Outcome | None") -> None:
    if request in request.server.calls:
        request.server.calls.remove(request)
        try:
            request.server.wind_up(request, outcome)
        finally:
            answer(request, outcome)


def answer(request: "Request", outcome: "Outcome | None") -> None:
    """Reply to the client, if it still waits. With no outcome, it gets no reply."""
    outbox, request.outbox, reply = request.outbox, None, None
    if outbox:
        try:
            reply = None if outcome is None else request.reply(outcome)
        except Exception as error:  # such as a result that JSON cannot hold
            reply = request.reply(error)
        finally:
            outbox.finish(reply)


def outlive_peer(request: "Request") -> None:
    """A call that outlasts its connection lets go of the transport's record, which is large."""
    peer, request.peer = request.peer, Peer()
    request.peer.session, request.peer.read_only = peer.session, peer.read_only


def hang_up(server: "Server", outbox: Outbox) -> None:
    """The client that read this outbox has gone. Most calls go on, since it may resume."""
    for request in [each for each in server.calls if each.outbox is outbox]:
        if request.ends_with_client and not outbox.name:
            cancel(request)
        else:
            outlive_peer(request)
