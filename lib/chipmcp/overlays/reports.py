"""Progress and log messages, and where they go."""

from .. import overlays
from ..codec import present
from ..outbox import Outbox, notification
from ..stateless import HANDSHAKE_VERSIONS, LOG_LEVEL, PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..hints import Any, Json
    from ..request import Request

_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")


def session_stream(request: "Request") -> "Outbox | None":
    session = not request.modern and request.peer.session
    kept = session and request.server.sessions.get(session.key)
    return kept.stream if kept else None


def route(request: "Request") -> "Any":
    """The outbox for messages ahead of the reply, if the client has one."""
    return request.outbox if request.outbox and request.peer.streams else session_stream(request)


def tagged(request: "Request", params: "Json") -> "Json":
    """What is sent on behalf of a task names it."""
    task = request.task
    return dict(params, _meta={PREFIX + "related-task": {"taskId": task.key}}) if task else params


def _notify(request: "Request", method: str, params: "Json") -> None:
    if outbox := route(request):
        outbox.put(notification(method, tagged(request, params)))


def progress(request: "Context", done: float, total: "float | None", message: "str | None") -> None:
    token = overlays.facts.meta(request, "progressToken")
    if type(token) in (str, int) and (request.reported is None or done > request.reported):
        request.reported = done
        report = present(progressToken=token, progress=done, total=total, message=message)
        _notify(request, "progress", report)


def log(request: "Request", level: str, data: "Any", logger: "str | None") -> None:
    session, rank = request.peer.session, _LEVELS.index(level)
    least = (
        overlays.facts.meta(request, LOG_LEVEL)
        if request.modern
        else session.log_level
        if session
        else "info"
    )
    if least and rank >= _LEVELS.index(least):
        _notify(request, "message", dict(present(level=level, logger=logger), data=data))


def interrupt(request: "Request") -> None:
    outbox, peer = request.outbox, request.peer
    resumable = (
        peer.session and overlays.facts.fact(request, "protocol_version") == HANDSHAKE_VERSIONS[0]
    )
    if resumable and peer.streams and isinstance(outbox, Outbox) and not outbox.standing:
        outbox.interrupted = True
        outbox.changed.set()


def check_level(request: "Request", level: "Any", name: str) -> None:
    if level not in _LEVELS:
        raise overlays.failures.invalid_param(request, name)


def _set_level(request: "Request") -> "Json":
    check_level(request, request.params.get("level"), "level")
    if session := overlays.sessions.kept(request):
        session.log_level, session.altered = request.params["level"], True
    return {}


METHODS = ({"logging/setLevel": _set_level}, {})
