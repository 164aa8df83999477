"""Progress and log messages, and the facts about a client that decide what it is sent."""

from .. import overlays
from ..codec import present
from ..outbox import Outbox, notification
from ..stateless import CAPABILITIES, HANDSHAKE_VERSIONS, LOG_LEVEL, PREFIX, VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..hints import Any, Json
    from ..request import Request

_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")


def offers(capabilities: "Any") -> "list[str]":
    """The kinds of question that a client takes."""
    given = capabilities if type(capabilities) is dict else {}
    found = [name for name in ("elicitation", "sampling", "roots") if type(given.get(name)) is dict]
    modes = given["elicitation"] if "elicitation" in found else ()
    return found[1:] if "url" in modes and "form" not in modes else found


def name_of(client: "Any") -> str:
    name = client.get("name") if type(client) is dict else None
    return name[:24] if type(name) is str else ""


def _meta(request: "Request", key: str) -> "Any":
    return request.params.get("_meta", {}).get(key)


def fact(request: "Request", name: str) -> "Any":
    session = None if request.modern else request.peer.session
    if name == "offers":
        return (
            session.offers if session else offers(request.modern and _meta(request, CAPABILITIES))
        )
    if name == "client_name":
        return session.client_name if session else name_of(_meta(request, PREFIX + "clientInfo"))
    if name == "protocol_version":
        older = session.version if session else request.peer.version or HANDSHAKE_VERSIONS[0]
        return VERSION if request.modern else older
    raise AttributeError(name)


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
    token = _meta(request, "progressToken")
    if type(token) in (str, int) and (request.reported is None or done > request.reported):
        request.reported = done
        report = present(progressToken=token, progress=done, total=total, message=message)
        _notify(request, "progress", report)


def log(request: "Request", level: str, data: "Any", logger: "str | None") -> None:
    session, rank = request.peer.session, _LEVELS.index(level)
    least = (
        _meta(request, LOG_LEVEL) if request.modern else session.log_level if session else "info"
    )
    if least and rank >= _LEVELS.index(least):
        _notify(request, "message", dict(present(level=level, logger=logger), data=data))


def interrupt(request: "Request") -> None:
    outbox, peer = request.outbox, request.peer
    resumable = peer.session and fact(request, "protocol_version") == HANDSHAKE_VERSIONS[0]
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
