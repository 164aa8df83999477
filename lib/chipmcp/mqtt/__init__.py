"""MCP over MQTT 5: the board connects out to a broker, and serves the clients that call there.

`connection` stays in the heap, and carries ordinary calls. The rest is pageable: `options` and
`broker` for getting connected, `clients` for their coming and going, and `long` for large replies.
"""

from .. import mqtt
from ..base.memory import pager, release
from .connection import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Json, Pending
    from ..server import Server
    from . import broker, clients, long, options, packets

__getattr__ = pager(__name__)


def serve(
    server: "Server",
    url: str,
    *,
    ca: "str | None" = None,
    public: bool = False,
    description: "str | None" = None,
    meta: "Json | None" = None,
    read_only: bool = False,
    portable: bool = False,
) -> "Pending":
    """Await this to serve through the broker at mqtt://USER:PASSWORD@HOST, until cancelled.

    :param ca: For mqtts://, a PEM file with the authority that signed the broker's certificate.
    :param public: Allows a broker beyond loopback with no user and password.
    :param description: What the server is for, as its presence says.
    :param meta: More for its presence. The gateway reads the lists `tags` and `parts`.
    :param read_only: Clients can read, but change nothing.
    :param portable: Lists tool names with `_` for `.`.
    """
    connection = Connection(server, read_only, portable)
    mqtt.options.set_broker(connection, url, ca, public)
    mqtt.options.set_presence(connection, description, meta)
    release()  # the rest of a program's set-up may need the room, and does not ask for it
    return connection.keep_serving()
