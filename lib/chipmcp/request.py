"""One request, and the client that it came from."""

from builtins import bytes, int, type

from . import overlays
from .codec import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .calls import Task
    from .hints import Any, Json, Message
    from .outbox import Outbox
    from .server import Server
    from .sessions import Session

OPENING = b'{"jsonrpc":"2.0","id":'


class Peer:
    """What a transport knows about the client at its other end."""

    session: "Session | None" = None  # `initialize` creates one where there is none
    outbox: "Outbox | None" = None  # set by a transport with one channel for all requests
    headers: "dict[bytes, bytes] | None" = None  # by lower-case name, if the transport has any
    version: "str | None" = None  # the revision that those headers name
    portable = False  # lists tool names with `_` for `.`
    read_only = False
    streams = True  # takes messages ahead of a reply
    crowded = False  # holds the last free connection, so its request must not wait
    rejected = 0  # the error code, if the dispatcher rejected the message as a whole


class Request:
    modern = False  # speaks 2026-07-28
    cache_ms: "int | None" = None  # set when the result may be cached
    outbox: "Any" = None  # where its messages go, while the client waits for them
    job: "Any" = None  # the asyncio task that runs its handler
    task: "Task | None" = None
    state: "str | None" = None  # the handle with which a 2026-07-28 client resumes it
    failed = False

    def __init__(
        self, server: "Server", peer: Peer, request_id: "Any", method: str, params: "Json"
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
            raise overlays.failures.invalid_param(self, name)
        return value

    def reply(self, outcome: "Any") -> "Message":
        """The response for a result's members as JSON text, for a dict, or for an exception."""
        kind, common = type(outcome), b""
        if kind is not bytes and kind is not list:
            return overlays.envelope.reply(self, outcome)
        if self.modern:
            common = self.server.stamp
            if self.cache_ms is not None:
                common += b'"ttlMs":%d,"cacheScope":"private",' % self.cache_ms
        request_id = self.request_id
        written = b"%d" % request_id if type(request_id) is int else encode(request_id)
        if kind is bytes:
            return b"".join((OPENING, written, b',"result":{', common, outcome, b"}}"))
        return [OPENING, written, b',"result":{', common] + outcome + [b"}}"]
