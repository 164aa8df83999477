"""A JSON-RPC batch. It stands in as the outbox of its requests, and joins their replies."""

from .encoding import as_parts
from .errors import invalid_request
from .outbox import Outbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Handler, Message, Parts
    from .peer import Peer
    from .server import Server


class Batch:
    outbox: "Any" = None

    def __init__(self, server: "Server", peer: "Peer") -> None:
        self.server = server
        self.peer = peer
        self.replies: "Parts" = []
        self.waiting = 0

    def run(self, messages: "list[Any]", dispatch: "Handler") -> "Message | Outbox | None":
        server, peer = self.server, self.peer
        if not 0 < len(messages) <= server.limits.batch:
            raise invalid_request("a batch holds 1 to %d messages" % server.limits.batch)
        for message in messages:
            self.waiting += 1
            reply = dispatch(server, peer, message, self)
            if reply is not self:
                self.finish(reply)
        peer.rejected = 0  # each error concerns its own element
        if not self.waiting:
            return self._joined()
        self.outbox = peer.outbox or Outbox(server.limits)
        return self.outbox

    def put(self, message: "Message") -> None:
        self.outbox.put(message)

    def finish(self, reply: "Message | None") -> None:
        if reply:
            self.replies += [b"," if self.replies else b"["] + as_parts(reply)
        self.waiting -= 1
        if self.outbox and not self.waiting:
            self.outbox.finish(self._joined())

    def _joined(self) -> "Parts | None":
        return self.replies + [b"]"] if self.replies else None
