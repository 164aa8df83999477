"""Revision 2026-07-28: every request says which version and capabilities it has."""

from . import overlays

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any
    from .request import Request

VERSION = "2026-07-28"
HANDSHAKE_VERSIONS: "tuple[Any, ...]" = (
    "2025-11-25",
    "2025-06-18",
    "2025-03-26",
    "2024-11-05",
    None,
)  # None: unsaid
PREFIX = "io.modelcontextprotocol/"
PROTOCOL_VERSION = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
LOG_LEVEL = "io.modelcontextprotocol/logLevel"


def admit(request: "Request") -> None:
    """Mark a request as modern and check its metadata, unless it belongs to the older era."""
    peer, params = request.peer, request.params
    meta, headers = params.get("_meta"), peer.headers
    if not (
        type(meta) is dict
        and meta.get(PROTOCOL_VERSION) == VERSION
        and type(meta.get(CAPABILITIES)) is dict
    ):
        overlays.envelope.require_older_era(request)
        return
    request.modern = True
    if LOG_LEVEL in meta:
        overlays.reports.check_level(request, meta[LOG_LEVEL], "_meta." + LOG_LEVEL)
    if headers is not None:
        name = params.get("name") if request.method == "tools/call" else None
        if not (
            peer.version == VERSION
            and headers.get(b"mcp-method") == request.method.encode()
            and type(name) is str
            and headers.get(b"mcp-name") == name.encode()
        ):
            overlays.mirroring.check_request(request)
