# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
# pyright: reportIncompatibleMethodOverride=false
"""The chip's `socket` module: ten sockets, tuples for addresses, and loopback alone.

Accepted connections are the unix port's own objects, so a request costs nothing extra.
"""

import io
import select
import socket as _unix

import link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

IPPROTO_TCP = 6
TCP_NODELAY = 1
_slots: "list[Any]" = [None] * 10


def __getattr__(name: str) -> "Any":
    if name == "SO_KEEPALIVE":
        raise AttributeError(name)
    return getattr(_unix, name)


def count() -> int:
    return sum(1 for held in _slots if held and held.fileno() >= 0)


def _admit(new: "Any") -> "Any":
    for index in range(10):
        if not _slots[index] or _slots[index].fileno() < 0:
            _slots[index] = new
            return new
    new.close()
    raise OSError(23)  # ENFILE


def _route(purpose: str, address: tuple) -> "Any":
    return _unix.getaddrinfo(*link.call(link.board, purpose, address))[0][-1]


def _peer(address: bytes) -> tuple:
    return _unix.inet_ntop(2, address[4:8]), address[2] << 8 | address[3]


def getaddrinfo(host: str, port: int, af: int = 0, type: int = 0, *_: int) -> list:
    return [(2, type or 1, 0, host, link.call(link.board, "resolve", (host, port)))]


class socket(io.IOBase):
    def __init__(self, af: int = 2, type: int = 1, proto: int = 0) -> None:
        self._raw = _admit(_unix.socket(af, type, proto))
        self._bound = False

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._raw, name)

    def ioctl(self, request: int, events: int) -> int:
        if request == 10:  # the file descriptor, for select.poll
            return self._raw.fileno()
        if request == 4:
            self._raw.close()
        elif request == 3:
            poller = select.poll()
            poller.register(self._raw, events)
            return sum(ready[1] for ready in poller.poll(0))
        return 0

    def bind(self, address: tuple) -> None:
        self._raw.bind(_route("bind", address))
        self._bound = True

    def listen(self, *backlog: int) -> None:
        if not self._bound:  # or the computer would pick every interface
            self.bind(("", 0))
        self._raw.listen(*backlog)

    def accept(self) -> tuple:
        connection, address = self._raw.accept()
        return _admit(connection), _peer(address)

    def connect(self, address: tuple) -> None:
        self._raw.connect(_route("connect", address))

    def sendto(self, data: bytes, address: tuple) -> int:
        if not self._bound:
            self.bind(("", 0))
        return self._raw.sendto(data, _route("connect", address))

    def recvfrom(self, size: int) -> tuple:
        data, address = self._raw.recvfrom(size)
        return data, _peer(address)
