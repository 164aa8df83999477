"""A JSON-RPC batch. It stands in as the outbox of its requests, and joins their replies."""

from .. import overlays
from ..codec import as_parts
from ..dispatcher import act
from ..stateless import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Message, Parts
    from ..outbox import Outbox
    from ..request import Peer
    from ..server import Server

_NO_MEMORY = b'{"jsonrpc":"2.0","id":null,"error":{"code":-32603,"message":"Out of memory"}}'


def run(server: "Server", peer: "Peer", messages: "list[Any]") -> "Message | Outbox | None":
    limit = server.limits.batch
    if peer.version == VERSION or not 0 < len(messages) <= limit:
        modern = "revision %s has no batches" % VERSION
        reason = modern if peer.version == VERSION else "a batch holds 1 to %d" % limit
        return overlays.failures.reply(peer, None, overlays.failures.invalid_request(reason))
    batch = _Batch()
    batch.replies, batch.waiting = [], len(messages)
    for message in messages:
        reply = act(server, peer, batch, message)
        if reply is not batch:
            batch.finish(reply)  # pyright: ignore[reportArgumentType]
    peer.rejected = 0  # each error concerns its own element
    if not batch.waiting:
        return batch.joined()
    from ..outbox import Outbox

    batch.outbox = peer.outbox or Outbox(server.limits)
    return batch.outbox


class _Batch:
    replies: "Parts"
    waiting: int
    outbox: "Any" = None

    def put(self, message: "Message") -> None:
        self.outbox.put(message)

    def finish(self, reply: "Message | None") -> None:
        self.waiting -= 1
        joined = _NO_MEMORY
        try:
            if reply:
                self.replies += [b"," if self.replies else b"["] + as_parts(reply)
            joined = self.outbox and not self.waiting and self.joined()
        finally:
            if self.outbox and not self.waiting:
                self.outbox.finish(joined)

    def joined(self) -> "Parts | None":
        return self.replies + [b"]"] if self.replies else None
