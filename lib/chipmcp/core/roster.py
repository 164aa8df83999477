"""The sessions that a server remembers: how one is kept, how it ends, and when it is forgotten."""

from ..base import memory
from ..base.port import elapsed, ticks_ms
from .calls import cancel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..server import Server
    from .request import Peer, Request
    from .session import Session

PAGEABLE = True

_SIZE = memory.MODULE // 3  # of a session with its stream


def keep(server: "Server", peer: "Peer") -> "Session | None":
    """The peer's session, which from now on is remembered. The stalest idle ones give way."""
    session = peer.session
    if not session:
        return None
    if session.key not in server.sessions:
        memory.has_room(_SIZE, True)
        while len(idle(server)) >= server.limits.sessions and forget_one(server, peer):
            pass
        session.read_only = peer.read_only
        server.sessions[session.key] = session
        server.remind(__name__, min(server.limits.replay_seconds, server.limits.session_seconds))
    session = peer.session = server.sessions[session.key]
    session.since, session.stream = ticks_ms(), peer.outbox or session.stream
    return session


def idle(server: "Server") -> "list[Session]":
    """The sessions with no open stream."""
    return [
        session
        for session in server.sessions.values()
        if not (session.meta or any(outbox.reader for outbox in session.outboxes()))
    ]


def forget_one(server: "Server", peer: "Peer") -> bool:
    """Forget the stalest idle session, for this peer's sake. Subscribers go last."""
    candidates = [each for each in idle(server) if each.read_only or not peer.read_only]
    if candidates:
        stalest = min(candidates, key=lambda each: (bool(each.topics), -elapsed(each.since)))
        del server.sessions[stalest.key]
    return bool(candidates)


def calls_of(server: "Server", session: "Session") -> "list[Request]":
    return [
        call for call in server.calls if call.peer.session and call.peer.session.key == session.key
    ]


def end(server: "Server", session: "Session", reason: str = "") -> None:
    server.sessions.pop(session.key, None)
    for call in calls_of(server, session):
        if not (call.urgent or call.task and call.task.outlives_session):
            cancel(call, reason)
    if session.stream:
        session.stream.ended = True
        session.stream.changed.set()


def expire(server: "Server") -> "list[int]":
    """Forget what absent clients have left behind."""
    limits, absent = server.limits, idle(server)
    for session in [each for each in server.sessions.values() if not each.meta]:
        fresh = [
            outbox
            for outbox in session.outboxes()
            if outbox.reader or elapsed(outbox.since) < limits.replay_seconds * 1000
        ]
        session.resumable = [outbox for outbox in fresh if not outbox.standing]
        if session.stream not in fresh:
            session.stream = None
        if session not in absent:
            session.since = ticks_ms()
        stale = elapsed(session.since) > limits.session_seconds * 1000
        if stale or not (fresh or session.topics or session.altered):
            del server.sessions[session.key]
    return [min(limits.replay_seconds, limits.session_seconds)] if server.sessions else []
