"""One request, from its arrival to its reply."""

import asyncio

from .encoding import encode, present
from .errors import INTERNAL_ERROR, INVALID_PARAMS, McpError, Rejection, ToolError, over_limit
from .outbox import Outbox
from .port import print_exception

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Json, Message
    from .peer import Peer
    from .server import Server
    from .tasks import Task


class Request:
    modern = False  # speaks 2026-07-28
    cache_ms: "int | None" = None  # set when the result may be cached
    arguments: "Json" = {}
    outbox: "Outbox | None" = None  # where its messages go, while the client waits for them
    job: "Any" = None  # the asyncio task that runs its handler
    task: "Task | None" = None
    state: "str | None" = None  # the handle with which a 2026-07-28 client resumes it
    failed = False

    def __init__(
        self, server: "Server", peer: "Peer", request_id: "Any", method: str, params: "Json"
    ) -> None:
        self.server = server
        self.peer = peer
        self.request_id = request_id
        self.method = method
        self.params = params

    def need(self, name: str, kind: type = str) -> "Any":
        """A parameter that must be there."""
        value = self.params.get(name)
        if type(value) is not kind:
            raise self.invalid(name)
        return value

    def invalid(self, name: str, message: str = "") -> McpError:
        data = {"method": self.method, "expected": "params." + name}
        return McpError(INVALID_PARAMS, message[:200] or "Missing or invalid params." + name, data)

    def reply(self, outcome: "Any") -> "Message":
        """The response for a result's members as JSON text, for a dict, or for an exception."""
        common = b""
        if self.modern:
            common = self.server.stamp
            if self.cache_ms is not None:
                common += b'"ttlMs":%d,"cacheScope":"private",' % self.cache_ms
        kind = type(outcome)
        if kind is not bytes and kind is not list:
            if isinstance(outcome, Exception):
                return error_reply(self.request_id, outcome, self.peer)
            if self.modern:  # it may bring a resultType or _meta of its own
                meta = dict(self.server.meta)
                meta.update(outcome.get("_meta", ()))
                outcome = dict(outcome, _meta=meta)
                outcome.setdefault("resultType", "complete")
            return _envelope(self.request_id, b',"result":', encode(outcome), b"}")
        if kind is bytes:
            return _envelope(self.request_id, b',"result":{', common, outcome, b"}}")
        return [_envelope(self.request_id, b',"result":{', common)] + outcome + [b"}}"]

    def open(self) -> Outbox:
        """Make the client wait for this request's messages."""
        self.outbox = self.outbox or Outbox(self.server.limits)
        return self.outbox

    def start(self, handler: "Any") -> None:
        """Run a coroutine in the background. It has not begun, so a refusal has moved nothing."""
        server = self.server
        if self.peer.crowded and not self.task:
            raise over_limit("connections", server.limits.connections)
        if len(server.calls) >= server.limits.calls:
            if not (server.questions and server.questions.give_way()):
                raise over_limit("calls", server.limits.calls)
        self.job = asyncio.create_task(self._run(handler))
        server.calls.append(self)

    async def _run(self, handler: "Any") -> None:
        try:
            outcome = await handler
        except asyncio.CancelledError:
            outcome = None
        except Exception as error:
            outcome = error
        self.finish(outcome)

    def cancel(self) -> None:
        if self in self.server.calls and self.job is not asyncio.current_task():
            self.job.cancel()
        self.finish(None)  # here, since a job that is cancelled before it begins runs no code

    def finish(self, outcome: "Any") -> None:
        """End the request. With no outcome, it gets no reply."""
        if self in self.server.calls:
            self.server.calls.remove(self)
        if self.task:
            self.task.finish(outcome)
        self.release(outcome)

    def release(self, outcome: "Any") -> None:
        """Reply to the client, if it still waits. The handler may go on."""
        outbox, self.outbox = self.outbox, None
        if outbox:
            reply = None
            try:
                reply = None if outcome is None else self.reply(outcome)
            except Exception as error:
                reply = self.reply(error)
            finally:
                outbox.finish(reply)


def _envelope(request_id: "Any", *rest: bytes) -> bytes:
    written = b"%d" % request_id if type(request_id) is int else encode(request_id)
    return b"".join((b'{"jsonrpc":"2.0","id":', written) + rest)


def describe(error: Exception) -> str:
    """What a client may know of an error. The rest of a crash goes to the console."""
    if isinstance(error, (McpError, ToolError)):
        return str(error)
    print_exception(error)
    return "Internal error (%s). The device's console has the details." % type(error).__name__


def error_object(error: Exception) -> "Json":
    if isinstance(error, McpError):
        return present(code=error.code, message=str(error), data=error.data)
    return {"code": INTERNAL_ERROR, "message": describe(error)}


def error_reply(request_id: "Any", error: Exception, peer: "Peer | None" = None) -> bytes:
    if peer and isinstance(error, Rejection):
        peer.rejected = error.code
    return _envelope(request_id, b',"error":', encode(error_object(error)), b"}")
