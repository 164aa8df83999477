"""The methods of resources and templates."""

from .. import core, features

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.catalog import Entry
    from ..core.request import Request
    from ..hints import Json, Message, Parts, Pending
    from ..server import Server

PAGEABLE = True

_LONGEST_URI = 512


def _locate(server: "Server", uri: str) -> "tuple[Entry | None, Json]":
    if entry := server.catalogs["resources"].get(uri):
        return entry, {}
    templates = server.catalogs["templates"]
    for entry in map(templates.fetched, templates.entries) if len(uri) <= _LONGEST_URI else ():
        if values := features.uri_template.match(entry.name, uri):
            return entry, values
    return None, {}


def _read(request: "Request") -> "Message | Pending":
    entry, values = _locate(request.server, request.need("uri"))
    if not entry:
        raise features.contents.not_found(request)
    return entry.run(request, values)


def _list(request: "Request") -> "Parts":
    kind = "resources" if request.method == "resources/list" else "templates"
    return features.listings.page(request, request.server.catalogs[kind])


def exists(request: "Request", uri: str) -> bool:
    return bool(_locate(request.server, uri)[0])


def _subscribe(request: "Request") -> "Json":
    uri = request.need("uri")
    if not exists(request, uri):
        raise features.contents.not_found(request)
    if session := core.roster.keep(request.server, request.peer):
        features.subscriptions.add(request, session, uri)
    return {}


def _unsubscribe(request: "Request") -> "Json":
    uri = request.need("uri")
    if request.peer.session:
        request.peer.session.topics.pop(uri, None)
    return {}


METHODS = {
    "resources/read": _read,
    "resources/list": _list,
    "resources/templates/list": _list,
    "resources/subscribe": _subscribe,
    "resources/unsubscribe": _unsubscribe,
}
