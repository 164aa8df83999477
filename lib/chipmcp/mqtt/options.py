"""Checks the options of serve(), and stores them as they are sent. No error quotes the URL."""

from binascii import unhexlify

from .. import mqtt
from ..base.codec import encode
from ..base.outgoing import trusting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Json
    from .connection import Connection

PAGEABLE = True

_PORTS = {"mqtt": "1883", "mqtts": "8883"}


def parse(url: str, public: bool) -> "tuple[str, int, bool, list[bytes]]":
    """The host, the port, whether there is TLS, and the user and password as far as given."""
    scheme, _, rest = url.strip().rstrip("/").partition("://")
    account, _, place = rest.rpartition("@")
    host, colon, port = place.rpartition(":")
    scheme = scheme.lower()
    if not colon or place.endswith("]"):
        host, port = place, _PORTS.get(scheme, "")
    if not (scheme in _PORTS and host and port.isdigit() and 0 < int(port) < 65536) or "/" in host:
        raise ValueError("the URL must look like mqtt://USER:PASSWORD@HOST:PORT, or begin mqtts://")
    login = [_unescaped(each) for each in account.split(":", 1)] if account else []
    is_loopback = host.startswith("127.") and not host.strip(".0123456789")
    is_open = len(login) < 2 or not all(login)
    if is_open and not (public or is_loopback or host in ("localhost", "[::1]")):
        raise ValueError(
            "anyone who can reach the broker could call this server. "
            "Put a user and a password in the URL, or set public"
        )
    return host.strip("[]"), int(port), scheme == "mqtts", login


def _unescaped(text: str) -> bytes:
    pieces = text.split("%")
    try:
        escaped = [unhexlify((each + "??")[:2]) + each[2:].encode() for each in pieces[1:]]
    except ValueError:
        raise ValueError("write a % in the URL's user or password as %25")
    return pieces[0].encode() + b"".join(escaped)


def set_broker(connection: "Connection", url: str, ca: "str | None", public: bool) -> None:
    host, port, is_secure, connection.login = parse(url, public)
    connection.address = host, port, trusting(ca) if is_secure else None


def set_presence(connection: "Connection", description: "str | None", meta: "Json | None") -> None:
    packets, server_id = mqtt.packets, connection.server.name.encode()
    is_reserved = server_id in (b"", b"presence", b"capability")  # as levels of other topics
    if is_reserved or not packets.is_id(server_id):
        raise ValueError("%r cannot be a server's name in a topic" % connection.server.name)
    connection.name = b"chipmcp/" + server_id
    # It is left open, for what is known only when the server has started.
    connection.presence = b'"description":%s,"meta":%s' % (
        encode(description or ""),
        encode(meta)[:-1] + b"," if meta else b"{",
    )
    connection.properties = packets.counted(
        packets.user_property(b"MCP-COMPONENT-TYPE", b"mcp-server"),
        packets.user_property(b"MCP-MQTT-CLIENT-ID", server_id),
        packets.user_property(b"CHIPMCP-CLOCK", bytes(10)),
    )[:-10]
