"""The methods of resources and templates."""

import asyncio

from .. import overlays
from ..codec import encode
from ..errors import Invalid, McpError
from ..sessions import announce

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..catalog import Entry
    from ..hints import Any, Json, Message
    from ..request import Request
    from ..server import Server
    from ..sessions import Session

_MAX_URI = 512


def _locate(server: "Server", uri: str) -> "tuple[Entry | None, Json]":
    if entry := server.catalogs["resources"].by_name.get(uri):
        return entry, {}
    for entry in server.catalogs["templates"].entries if len(uri) <= _MAX_URI else ():
        if values := overlays.uri_template.match(entry.name, uri):
            return entry, values
    return None, {}


def _read(request: "Request") -> "Any":
    entry, values = _locate(request.server, request.need("uri"))
    if not entry:
        raise _not_found(request)
    return entry.run(request, values)


def succeed(request: "Request", entry: "Entry", value: "Any") -> "Message":
    uri = request.params["uri"]
    mime_type, request.cache_ms = entry.details
    if value is None:
        raise _not_found(request)
    if isinstance(value, (dict, list, tuple, int, float, bool, map)):
        mime_type = mime_type or "application/json"
        value = value if isinstance(value, map) else encode(value).decode()
    return [b'"contents":['] + overlays.quoting.resource_contents(uri, value, mime_type) + [b"]"]


def fail(request: "Request", entry: "Entry", error: Exception) -> None:
    raise _not_found(request) if isinstance(error, Invalid) else error


def _not_found(request: "Request") -> McpError:
    data = {"uri": request.params["uri"][:_MAX_URI]}
    return McpError(-32602 if request.modern else -32002, "Resource not found", data)


def subscribe(request: "Request", session: "Session | None", uri: str) -> bool:
    """Add a subscription. False if there is no such resource."""
    server = request.server
    if not _locate(server, uri)[0]:
        return False
    if session and uri not in session.topics:
        if len(session.topics) >= server.limits.subscriptions:
            raise overlays.failures.over_limit(
                request, "subscriptions", server.limits.subscriptions
            )
        if "announce" not in server.jobs:
            server.jobs["announce"] = asyncio.create_task(announce(server))
        session.topics = session.topics or {}
        session.topics[uri] = False
    return True


def _subscribe_session(request: "Request") -> "Json":
    uri = request.need("uri")
    if not subscribe(request, overlays.sessions.kept(request), uri):
        raise _not_found(request)
    return {}


def _unsubscribe_session(request: "Request") -> "Json":
    uri = request.need("uri")
    if request.peer.session:
        request.peer.session.topics.pop(uri, None)
    return {}


_MODERN = {
    "resources/read": _read,
    "resources/list": lambda request: request.server.catalogs["resources"].list(request),
    "resources/templates/list": lambda request: request.server.catalogs["templates"].list(request),
}
METHODS = (
    {"resources/subscribe": _subscribe_session, "resources/unsubscribe": _unsubscribe_session},
    _MODERN,
)
METHODS[0].update(_MODERN)
