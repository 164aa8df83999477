"""Keeps out the web pages of other sites, also when they reach us by DNS rebinding."""

from ..http.head import HttpError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..http.head import Head
    from ..http.listener import Listener


def check(listener: "Listener", head: "Head") -> None:
    origin = head.headers.get(b"origin")
    host = head.headers.get(b"host", b"localhost").lower()
    name = host.partition(b":")[0].rstrip(b".")
    own = host.startswith(b"[") or name.replace(b".", b"").isdigit() or name in listener.hosts
    if not (own or listener.digests):
        raise HttpError(b"403 Forbidden", "Unknown Host. Add it to the server's hosts")
    if origin is None or (own and origin.lower().partition(b"://")[2] == host):
        return
    if origin.lower() not in listener.origins:
        raise HttpError(b"403 Forbidden", "Foreign Origin. Add it to the server's origins")
    head.extra += (
        b"Access-Control-Allow-Origin: %s\r\nVary: Origin\r\n"
        b"Access-Control-Expose-Headers: MCP-Session-Id, MCP-Protocol-Version\r\n" % origin
    )
