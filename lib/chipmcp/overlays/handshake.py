"""How a client learns what the server is: `initialize`, or 2026-07-28's `server/discover`."""

from .. import overlays
from ..codec import present
from ..stateless import HANDSHAKE_VERSIONS, PREFIX, VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Json
    from ..request import Request
    from ..server import Server


def _capabilities(server: "Server") -> "Json":
    found: "Json" = {kind: {"listChanged": server.live} for kind in server.catalogs}
    if found.pop("templates", None):
        found["resources"]["subscribe"] = True
    if server.live:
        found["logging"] = {}
    if "completion" in server.features:
        found["completions"] = {}
    return found


def _initialize(request: "Request") -> "Json":
    server, version = request.server, request.params.get("protocolVersion")
    if not version or version not in HANDSHAKE_VERSIONS:
        version = HANDSHAKE_VERSIONS[0]
    if server.live:
        overlays.sessions.greet(request, version)
    capabilities = _capabilities(server)
    if "tasks" in server.features and version == HANDSHAKE_VERSIONS[0]:
        capabilities["tasks"] = {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}}
    return present(
        protocolVersion=version,
        capabilities=capabilities,
        serverInfo=server.meta[PREFIX + "serverInfo"],
        instructions=server.instructions,
    )


def _discover(request: "Request") -> "Json":
    server = request.server
    capabilities = _capabilities(server)
    if "tasks" in server.features:
        capabilities["extensions"] = {PREFIX + "tasks": {}}
    request.modern = True  # even if it came bare, as from curl
    return present(
        supportedVersions=(VERSION,) + HANDSHAKE_VERSIONS[:-1],
        capabilities=capabilities,
        instructions=server.instructions,
        ttlMs=server.cache_ms,
        cacheScope="private",
    )


METHODS = (
    {"initialize": _initialize, "server/discover": _discover, "ping": lambda request: {}},
    {"server/discover": _discover},
)
