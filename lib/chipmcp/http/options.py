"""Checks the options of serve(), and stores them in the form that requests are compared with."""

import os
from hashlib import sha256

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Handler, Sequence
    from .listener import Listener

    Pages = dict[str, str | Handler]

PAGEABLE = True

_TYPES = {"html": b"text/html; charset=utf-8", "css": b"text/css", "js": b"text/javascript"}


def set_guard(
    listener: "Listener",
    host: str,
    token: "str | None",
    read_token: "str | None",
    public: bool,
    origins: "Sequence[str]",
    hosts: "Sequence[str]",
) -> None:
    is_loopback = host.startswith("127.") and not host.strip(".0123456789")
    if not (token or public or is_loopback or host in ("localhost", "::1")):
        raise ValueError("to listen on %s, pass token=, or public=True to let anyone in" % host)
    if token == "" or (read_token and token in (None, read_token)):
        raise ValueError("token must not be empty, and read_token needs a different token")
    # Comparing digests takes a time that says nothing about the token.
    listener.digests = [sha256(each.encode()).digest() for each in (token, read_token) if each]
    name = listener.server.name.encode()
    listener.session_keys = [sha256(each + name).digest() for each in listener.digests or [b""]]
    listener.origins = [each.lower().rstrip("/").encode() for each in origins]
    names = ["localhost", listener.server.name + ".local"] + list(hosts)
    listener.hosts = [each.lower().encode() for each in names]


def set_routes(listener: "Listener", path: str, websocket: bool, pages: "Pages | None") -> None:
    listener.sse_path = path.encode() + b"_sse"
    listener.paths = (b"/mcp", path.encode(), listener.sse_path)
    listener.pages = {}
    if websocket:
        from ..websocket import upgrade

        listener.upgrade = upgrade
    for where, file in (pages or {}).items():
        if not isinstance(file, str):
            listener.pages[where.encode()] = file
            continue
        os.stat(file)  # a missing page fails now
        name, encoding = file, b""
        if file.endswith(".gz"):
            name, encoding = file[:-3], b"Content-Encoding: gzip\r\n"
        kind = _TYPES.get(name.rpartition(".")[2], b"application/octet-stream")
        # A page that could be framed could be clicked on from another site.
        headers = b"Content-Type: %s\r\nCache-Control: no-cache\r\nX-Frame-Options: DENY\r\n" % kind
        listener.pages[where.encode()] = file, headers + encoding
