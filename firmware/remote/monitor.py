"""GET /console: the last crash, the recent console and each new line, as server-sent events."""

import asyncio

import machine

import archive
from chipmcp import http
from chipmcp.base import memory
from chipmcp.base.port import elapsed
from chipmcp.http.head import OK, HttpError
from firmware import remote, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Pending
    from chipmcp.http.connection import Connection
    from chipmcp.http.head import Head

PAGEABLE = True

_WRAP = 0xFFFFFF
_QUIET_MS = 2000  # after which the client hears that the board is still there


def get(connection: "Connection", head: "Head", body: bytes) -> "Pending":
    if connection.listener.digests:
        http.admission.check_token(connection.listener, head)
    if head.read_only or not connection.listener.digests:
        raise HttpError(b"403 Forbidden", "Only the owner's token opens the console")
    if reason := http.streams.shortage(connection):
        raise http.refusals.unavailable(reason)
    connection.trusted = connection.standing = True
    head.close_after()
    return memory.holding(__name__, _follow(connection, head))


def backlog() -> "list[bytes]":
    """The whole lines that RTC memory holds."""
    kept = machine.RTC().memory()
    start = len(kept) - system.CONSOLE_BYTES
    if start < 0 or kept[start]:
        return []
    # They begin after the unused part, or else after the rest of a line that has scrolled away.
    start = kept.rfind(b"\0", start + 4) + 1 or kept.find(b"\n", start + 4) + 1
    return kept[start:].splitlines(True)


async def _follow(connection: "Connection", head: "Head") -> None:
    """An event's id is the position after its line. Last-Event-ID carries on from there."""
    digits = head.headers.get(b"last-event-id", b"")[:8]
    position = int(digits) if digits.isdigit() else None
    unsent: "list[bytes]" = []
    remote.followers.append(unsent)
    try:
        opening = head.response(OK, None, b"Content-Type: text/event-stream\r\n")
        await connection.send_block(b":\n\n", opening)
        if position is None:
            await _send_crash(connection)
        while connection.link.read() != b"":
            if position != remote.position:
                position = await _send_lines(connection, unsent, position)
            elif elapsed(connection.since) > _QUIET_MS:
                await connection.send_block(b":\n\n")
            await asyncio.sleep(0.1)
    finally:
        remote.followers[:] = [each for each in remote.followers if each is not unsent]


async def _send_crash(connection: "Connection") -> None:
    try:
        file = open(archive.root + "crash.txt", "rb")
    except OSError:
        return
    with file:
        file.readline()  # the format
        for line in file:
            await connection.send_block(b"event: crash\ndata: %s\n" % line)


async def _send_lines(
    connection: "Connection", unsent: "list[bytes]", position: "int | None"
) -> int:
    """Send what follows the position, as far as that is still to be had. Return the new one."""
    lines, end = unsent[:], remote.position
    unsent.clear()
    due = _WRAP if position is None else (end - position) & _WRAP
    if sum(map(len, lines)) != due:
        lines = backlog()
    left = sum(map(len, lines))
    if left < due and position is not None:
        await connection.send_block(b"event: gap\ndata: \n\n")
    for line in lines:
        left -= len(line)
        if left < due:
            await connection.send_block(b"id: %d\ndata: %s\n" % ((end - left) & _WRAP, line))
    return end
