"""MCP over HTTP/1.1: Streamable HTTP in both eras, and the older SSE-only transport."""

from .endpoint import Endpoint
from .guard import Guard
from .listener import Listener

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Handler, Sequence
    from ..server import Server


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
    pages: "dict[str, str] | None" = None,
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
    :param pages: Files served to anyone by GET, by path.
    :param on_listening: Called once the port is open.
    """
    loopback = host in ("localhost", "::1") or (
        host[:4] == "127." and not host.strip(".0123456789")
    )
    if not (token or public or loopback):
        raise ValueError("to listen on %s, pass token=, or public=True to let anyone in" % host)
    guard = Guard(token, read_token, origins, [server.name + ".local"] + list(hosts))
    endpoint = Endpoint(server, guard, path)
    if websocket:
        from ..websocket import upgrade

        endpoint.upgrade = upgrade
    if pages:
        from .pages import Page

        endpoint.pages = {where.encode(): Page(file) for where, file in pages.items()}
    listener = Listener(endpoint, host, port, ssl)
    try:
        async with server:
            if on_listening:
                on_listening()
            await listener.run()
    finally:
        listener.acceptor.close()
