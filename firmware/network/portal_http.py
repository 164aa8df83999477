"""Serves the set-up page: one request for each connection, and few connections at a time."""

import asyncio

from chipmcp import http
from chipmcp.http.head import Head, HttpError
from firmware import network

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.base.sockets import Acceptor, Link

    from .portal import Portal

PAGEABLE = True


async def serve(acceptor: "Acceptor", address: str, portal: "Portal") -> None:
    connections: "list[tuple[asyncio.Task[None], Link]]" = []
    try:
        while True:
            try:
                link = await acceptor.accept()
            except OSError:
                await asyncio.sleep(0.05)  # out of sockets: trying at once would spin
                continue
            connections = [each for each in connections if not each[0].done()]
            if len(connections) == 4:  # the oldest gives way, so none needs a time limit
                _drop(connections.pop(0))
            connections.append((asyncio.create_task(_serve(portal, address, link)), link))
            await asyncio.sleep(0.02)  # so that a burst is answered before it is pushed out
    finally:
        for each in connections:
            _drop(each)


def _drop(connection: "tuple[asyncio.Task[None], Link]") -> None:
    connection[0].cancel()
    connection[1].close()


async def _serve(portal: "Portal", address: str, link: "Link") -> None:
    try:
        try:
            head, body = await _read(link)
            head.close_after()
            parts = network.portal_page.respond(portal, address, head, body)
        except HttpError as error:
            parts = [Head().response(error.args[0], b"", b"Connection: close\r\n")]
        for part in parts:
            if not link.write(part):
                await link.drain()
        while await link.receive():  # whoever closes first has to remember the connection
            pass
    except (OSError, EOFError):
        pass
    finally:
        link.close()


async def _read(link: "Link") -> "tuple[Head, bytes]":
    data, head = b"", None
    while not head or len(data) < (head.length or 0):
        if not (block := await link.receive()):
            raise EOFError
        data += block
        if not head and (end := http.parser.find_end(data, 0, 1500)) >= 0:
            head, data = http.parser.parse(data[:end]), data[end + 4 :]
            if head.length is None or head.length > 800:
                raise HttpError(b"413 Content Too Large")
    return head, data[: head.length]
