"""The life of a session: its handshake, what is remembered of it, and its end."""

from .. import overlays
from ..calls import cancel
from ..port import elapsed, ticks_ms
from ..sessions import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..request import Request
    from ..server import Server


def greet(request: "Request", version: str) -> None:
    known = kept(request)
    session = request.peer.session = known or Session()
    session.version, session.altered = version, bool(known)
    session.offers = overlays.facts.offers(request.params.get("capabilities"))
    session.client_name = overlays.facts.name_of(request.params.get("clientInfo"))


def kept(request: "Request") -> "Session | None":
    """The request's session, which from now on is remembered."""
    session = request.peer.session
    if session:
        session = keep(request.server, session)
        session.stream = request.peer.outbox or session.stream
    return session


def keep(server: "Server", session: Session) -> Session:
    """Return the session's lasting record. Past the limit, the stalest idle ones give way."""
    session = server.sessions.setdefault(session.key, session)
    session.since = ticks_ms()
    server.make_room()
    if len(server.sessions) > server.limits.sessions:
        overlays.relief.forget_idle(server, server.limits.sessions - 1, session)
    server.sessions[session.key] = session
    server.remind("sessions", min(server.limits.replay_seconds, server.limits.session_seconds))
    return session


def calls_of(server: "Server", session: Session) -> "list[Request]":
    return [
        call for call in server.calls if call.peer.session and call.peer.session.key == session.key
    ]


def end(server: "Server", session: Session) -> None:
    server.sessions.pop(session.key, None)
    for call in calls_of(server, session):
        if not (call.modern and call.task):
            cancel(call)
    if session.stream:
        session.stream.ended = True
        session.stream.changed.set()


def expire(server: "Server") -> "list[int]":
    """Forget what absent clients have left behind."""
    limits = server.limits
    for session in [each for each in server.sessions.values() if not each.meta]:
        fresh = [
            outbox
            for outbox in session.outboxes()
            if outbox.reader or elapsed(outbox.since) < limits.replay_seconds * 1000
        ]
        session.resumable = [outbox for outbox in fresh if not outbox.standing]
        if session.stream not in fresh:
            session.stream = None
        if session.in_use():
            session.since = ticks_ms()
        stale = elapsed(session.since) > limits.session_seconds * 1000
        if stale or not (fresh or session.topics or session.altered):
            del server.sessions[session.key]
    return [min(limits.replay_seconds, limits.session_seconds)] if server.sessions else []
