"""Who may come in: the Host, Origin and token checks. All run before a body is read."""

import binascii
from hashlib import sha256

from .head import HttpError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Sequence
    from .head import Head


class Guard:
    def __init__(
        self,
        token: "str | None",
        read_token: "str | None",
        origins: "Sequence[str]",
        hosts: "Sequence[str]",
    ) -> None:
        if token == "" or (read_token and token in (None, read_token)):
            raise ValueError("token must not be empty, and read_token needs a different token")
        # Comparing digests takes a time that says nothing about the token.
        self.digest = sha256(token.encode()).digest() if token else b""
        self.read_digest = sha256(read_token.encode()).digest() if read_token else b""
        self.origins = [origin.lower().rstrip("/").encode() for origin in origins]
        self.hosts = [b"localhost"] + [host.lower().encode() for host in hosts]

    def check_site(self, head: "Head") -> None:
        """Keep out web pages of other sites, also when they reach us by DNS rebinding."""
        origin = head.fields.get(b"origin")
        if self.digest and origin is None:
            return
        host = head.fields.get(b"host", b"localhost").lower()
        name = host.partition(b":")[0].rstrip(b".")
        is_address = host.startswith(b"[") or name.replace(b".", b"").isdigit()
        own = is_address or name in self.hosts
        if not (own or self.digest):
            raise HttpError(b"403 Forbidden", "Unknown Host. Add it to the server's hosts")
        if origin is None or (own and origin.lower().partition(b"://")[2] == host):
            return
        if origin.lower() not in self.origins:
            raise HttpError(b"403 Forbidden", "Foreign Origin. Add it to the server's origins")
        head.extra += (
            b"Access-Control-Allow-Origin: %s\r\nVary: Origin\r\n"
            b"Access-Control-Expose-Headers: MCP-Session-Id, MCP-Protocol-Version\r\n" % origin
        )

    def check_token(self, head: "Head") -> None:
        if not self.digest:
            return
        scheme, _, given = head.fields.get(b"authorization", b"").partition(b" ")
        scheme, given = scheme.lower(), given.strip()
        if scheme == b"basic":
            try:
                given = binascii.a2b_base64(given).partition(b":")[2]
            except ValueError:
                given = b""
        digest = sha256(given).digest()
        if scheme not in (b"bearer", b"basic") or digest not in (self.digest, self.read_digest):
            raise HttpError(
                b"401 Unauthorized",
                "Send the token as `Authorization: Bearer TOKEN`, or as the password of Basic",
                b"WWW-Authenticate: Bearer\r\n",
            )
        if digest != self.digest:
            head.read_only = True
