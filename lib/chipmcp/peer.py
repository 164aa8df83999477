"""What a transport knows about the client at its other end."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .outbox import Outbox
    from .sessions import Session


class Peer:
    session: "Session | None" = None  # `initialize` creates one where there is none
    outbox: "Outbox | None" = None  # set by a transport with one channel for all requests
    headers: "dict[bytes, bytes] | None" = None  # by lower-case name, if the transport has any
    version: "str | None" = None  # the revision that those headers name
    portable = False  # lists tool names with `_` for `.`
    read_only = False
    streams = True  # takes messages ahead of a reply
    crowded = False  # holds the last free connection, so its request must not wait
    rejected = 0  # the error code, if the dispatcher rejected the message as a whole
