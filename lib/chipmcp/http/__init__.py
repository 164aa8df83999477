"""MCP over HTTP/1.1: Streamable HTTP in every revision, and the older SSE-only transport.

The `listener` accepts a `connection`. That reads a head with the `parser`, has `admission` judge
it, and gives the body to the `endpoint`. A reply that has to wait goes out through `delivery`.
"""

from .. import http
from ..base.memory import pager
from ..base.sockets import Acceptor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Handler, Sequence
    from ..server import Server
    from . import (
        admission,
        body,
        crowding,
        lateness,
        lingering,
        long_head,
        options,
        outgoing,
        parser,
        refusals,
        sending,
        session_ids,
        streams,
        verbs,
    )

__getattr__ = pager(__name__)


async def serve(
    server: "Server",
    port: int = 8080,
    host: str = "127.0.0.1",
    *,
    token: "str | None" = None,
    read_token: "str | None" = None,
    public: bool = False,
    origins: "Sequence[str]" = (),
    hosts: "Sequence[str]" = (),
    path: str = "/mcp_server",
    ssl: "Any" = None,
    websocket: bool = False,
    pages: "options.Pages | None" = None,
    on_listening: "Handler | None" = None,
) -> None:
    """Serve until cancelled.

    :param token: Required of clients, as Bearer or as the password of Basic.
    :param read_token: A second token that can read but change nothing.
    :param public: Allows listening beyond loopback with no token.
    :param origins: Web origins that may call the server.
    :param hosts: The server's own names, besides IP addresses, localhost and NAME.local.
    :param path: The endpoint that lists tool names as registered. /mcp is always served too.
    :param ssl: An SSLContext, for HTTPS.
    :param websocket: Also accepts WebSocket connections.
    :param pages: Files served to anyone by GET, by path, or functions like those in `verbs`.
    :param on_listening: Called once the port is open.
    """
    from .listener import Listener  # here, so that a client alone does not load the server

    listener = Listener(server)
    http.options.set_guard(listener, host, token, read_token, public, origins, hosts)
    http.options.set_routes(listener, path, websocket, pages)
    acceptor = Acceptor(host, port, ssl)
    try:
        async with server:
            if on_listening:
                on_listening()
            await listener.run(acceptor)
    finally:
        acceptor.close()
