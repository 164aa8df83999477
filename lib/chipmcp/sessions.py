"""Revisions 2024-11-05 to 2025-11-25: a handshake opens a session.

A session is made afresh for each request from what its transport knows. The server keeps one only
while it has something to remember: a stream, a subscription or a log level.
"""

import os

from .encoding import notification, present
from .port import elapsed, ticks_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Json, Sequence
    from .outbox import Outbox
    from .request import Request
    from .server import Server

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
LOG_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
OFFERS = ("elicitation", "sampling", "roots")


def new_key(size: int = 8) -> str:
    return os.urandom(size).hex()


def offers(capabilities: "Json") -> "list[str]":
    """The kinds of question that a client takes."""
    found = [name for name in OFFERS if type(capabilities.get(name)) is dict]
    modes = capabilities["elicitation"] if "elicitation" in found else ()
    return found[1:] if "url" in modes and "form" not in modes else found


class Audience:
    """A client that is told of changes."""

    stream: "Outbox | None" = None
    lists: "Sequence[str]" = ("tools", "resources", "prompts")
    topics: "dict[str, bool]" = {}  # subscriptions, and whether each has news; shared while empty
    meta: "Json | None" = None

    def notify(self, method: str, params: "Json") -> None:
        if self.stream:
            self.stream.put(notification(method, dict(params, **present(_meta=self.meta))))


class Session(Audience):
    version = VERSIONS[0]
    offers: "Sequence[str]" = ()
    client_name = ""
    log_level = "info"
    resumable: "Sequence[Outbox]" = ()  # the streamed replies that have not reached their end
    altered = False  # it has facts that its transport cannot restore
    since = 0  # its last use

    def __init__(self, key: str = "") -> None:
        self.key = key or new_key()

    def keep(self, server: "Server") -> "Session":
        """Return the session's lasting record. Past the limit, the stalest idle one gives way."""
        kept = server.audiences.setdefault(self.key, self)
        kept.since = ticks_ms()
        idle = [each for each in _records(server) if not (each is kept or each.connected())]
        if len(idle) >= server.limits.sessions:
            stalest = max(idle, key=lambda each: (not each.topics, elapsed(each.since)))
            del server.audiences[stalest.key]
        return kept

    def outboxes(self) -> "list[Outbox]":
        return ([self.stream] if self.stream else []) + list(self.resumable)

    def connected(self) -> bool:
        return any(outbox.reader for outbox in self.outboxes())

    def end(self, server: "Server") -> None:
        server.audiences.pop(self.key, None)
        for request in list(server.calls):
            session = request.peer.session
            if session and session.key == self.key and not request.modern:
                request.cancel()
        if self.stream:
            self.stream.ended = True
            self.stream.changed.set()


def _records(server: "Server") -> "list[Session]":
    return [each for each in server.audiences.values() if isinstance(each, Session)]


def expire(server: "Server") -> None:
    """Forget what absent clients have left behind."""
    patience = server.limits.replay_seconds * 1000
    for session in _records(server):
        fresh = [box for box in session.outboxes() if box.reader or elapsed(box.since) < patience]
        session.resumable = [box for box in fresh if not box.standing]
        if session.stream not in fresh:
            session.stream = None
        if session.connected():
            session.since = ticks_ms()
        elif elapsed(session.since) > server.limits.session_seconds * 1000 or not (
            fresh or session.topics or session.altered
        ):
            del server.audiences[session.key]


def kept(request: "Request") -> "Session | None":
    """The request's session, which from now on is remembered."""
    session = request.peer.session
    if session:
        session = session.keep(request.server)
        session.stream = request.peer.outbox or session.stream
    return session


def initialize(request: "Request") -> "Json":
    server, peer, params = request.server, request.peer, request.params
    asked, client = params.get("protocolVersion"), params.get("clientInfo")
    session = peer.session = kept(request) or Session()
    session.altered = session.key in server.audiences
    session.version = asked if asked in VERSIONS else VERSIONS[0]
    if type(params.get("capabilities")) is dict:
        session.offers = offers(params["capabilities"])
    session.client_name = name_of(client)
    capabilities = server.capabilities()
    if server.tasks and session.version == VERSIONS[0]:
        capabilities["tasks"] = {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}}
    return present(
        protocolVersion=session.version,
        capabilities=capabilities,
        serverInfo=server.info,
        instructions=server.instructions,
    )


def name_of(client: "Any") -> str:
    name = client.get("name") if type(client) is dict else None
    return name[:24] if type(name) is str else ""


def set_level(request: "Request") -> "Json":
    level = request.need("level")
    if level not in LOG_LEVELS:
        raise request.invalid("level")
    if session := kept(request):
        session.log_level, session.altered = level, True
    return {}


METHODS = {"initialize": initialize, "ping": lambda request: {}, "logging/setLevel": set_level}
