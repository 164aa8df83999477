"""A kept HTTP connection that is strict about what it reads, and cheap enough for a long run."""

import json
import socket
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def strict_json(data: bytes) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    return json.loads(data.decode("utf-8"), parse_constant=refuse)


def request(verb: str, path: str, headers: dict[str, str], body: bytes = b"") -> bytes:
    lines = {"Host": "127.0.0.1"} | headers
    if "Transfer-Encoding" not in lines:
        lines.setdefault("Content-Length", str(len(body)))
    head = "".join(f"{name}: {value}\r\n" for name, value in lines.items())
    return f"{verb} {path} HTTP/1.1\r\n{head}\r\n".encode() + body


class Connection:
    """Raises ConnectionError if the server hangs up early, and TimeoutError if it goes quiet."""

    status = 0
    ends = False  # the server will close it after this response

    def __init__(self, port: int, patience: float = 30) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), patience)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.headers: dict[str, str] = {}

    def exchange(self, data: bytes) -> "Connection":
        """Send a request, and read the head of its response."""
        self.socket.sendall(data)
        protocol, status, _ = self._line().split(b" ", 2)
        self.status, self.headers = int(status), {}
        while line := self._line():
            name, _, value = line.decode().partition(": ")
            self.headers[name.lower()] = value
        self.ends = protocol == b"HTTP/1.0" or self.headers.get("connection") == "close"
        return self

    def _line(self) -> bytes:
        line = self.input.readline()
        if not line.endswith(b"\r\n"):
            raise ConnectionError(f"the response ends early, at {line[-40:]!r}")
        return line[:-2]

    def _exactly(self, size: int) -> bytes:
        if len(data := self.input.read(size)) < size:
            raise ConnectionError("the body ends early")
        return data

    def _pieces(self) -> Iterator[bytes]:
        if "content-length" in self.headers:
            yield self._exactly(int(self.headers["content-length"]))
            return
        while chunk := self._exactly(int(self._line(), 16) + 2)[:-2]:
            yield chunk

    def body(self) -> bytes:
        return b"".join(self._pieces())

    def messages(self) -> Iterator[Any]:
        """The JSON of the body, or of each event as it arrives."""
        if self.headers.get("content-type") != "text/event-stream":
            yield strict_json(self.body())
            return
        held = b""
        for piece in self._pieces():
            *events, held = (held + piece).split(b"\n\n")
            for event in events:
                fields = dict(line.split(b":", 1) for line in event.split(b"\n"))
                if fields.get(b"data", b"").strip() and fields.get(b"event") != b" endpoint":
                    yield strict_json(fields[b"data"])

    def close(self) -> None:
        self.input.close()
        self.socket.close()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
