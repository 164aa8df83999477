"""Opens a connection to another host, without holding up the event loop."""

import sys

from .. import base
from .sockets import Link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

if TYPE_CHECKING or sys.implementation.name == "micropython":
    import errno
    import socket

    from .sockets import link_to

    def trusting(ca: "str | None") -> "Any":
        """An SSLContext that verifies the server."""
        import ssl

        if not ca:
            raise ValueError("pass ca=, the PEM file of the authority that vouches for the server")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(cafile=ca)
        return context

    async def look_up(host: str, port: int) -> "tuple[Any, ...]":
        """The first result of getaddrinfo(), which for a name can block for seven seconds."""
        if ":" in host or not host.strip(".0123456789"):
            return socket.getaddrinfo(host, port)[0]
        return (await base.threads.run(socket.getaddrinfo, host, port, socket.AF_INET))[0]

    async def connect(host: str, port: int, ssl: "Any") -> Link:
        """Failure shows at the first write. asyncio's own way leaks the socket if cancelled."""
        address = await look_up(host, port)
        connected = socket.socket(address[0])
        connected.setblocking(False)
        try:
            connected.connect(address[-1])
        except OSError as error:
            if error.errno != errno.EINPROGRESS:
                connected.close()
                raise
        return link_to(connected, ssl, server_hostname=host)

else:
    from .cpython import connect, trusting  # noqa: F401
