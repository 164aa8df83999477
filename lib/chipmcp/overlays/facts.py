"""What is known of a request's client, from its session or from the request's own metadata."""

from ..stateless import CAPABILITIES, HANDSHAKE_VERSIONS, PREFIX, VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..request import Request


def offers(capabilities: "Any") -> "list[str]":
    """The kinds of question that a client takes."""
    given = capabilities if type(capabilities) is dict else {}
    found = [name for name in ("elicitation", "sampling", "roots") if type(given.get(name)) is dict]
    modes = given["elicitation"] if "elicitation" in found else ()
    return found[1:] if "url" in modes and "form" not in modes else found


def name_of(client: "Any") -> str:
    name = client.get("name") if type(client) is dict else None
    return name[:24] if type(name) is str else ""


def meta(request: "Request", key: str) -> "Any":
    return request.params.get("_meta", {}).get(key)


def fact(request: "Request", name: str) -> "Any":
    session = None if request.modern else request.peer.session
    if name == "offers":
        return session.offers if session else offers(request.modern and meta(request, CAPABILITIES))
    if name == "client_name":
        return session.client_name if session else name_of(meta(request, PREFIX + "clientInfo"))
    if name == "protocol_version":
        older = session.version if session else request.peer.version or HANDSHAKE_VERSIONS[0]
        return VERSION if request.modern else older
    raise AttributeError(name)
