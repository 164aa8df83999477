"""Sends a reply or a page: in one write if it is short, and else a block at a time."""

import asyncio

from ..base import memory
from ..base.codec import as_parts, blocks
from ..base.port import ticks_ms
from .head import JSON, OK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Iterator, Message, Pending
    from .connection import Connection
    from .head import Head

PAGEABLE = True

_SEGMENT = 1000  # bytes that are worth one. Small blocks are sent together until they reach it
_UNDER_WAY = 3 * memory.MODULE  # what a long reply holds while its client is slow to read

_line: "list[Connection]" = []  # those with a long reply due, which keep this module loaded


def message(connection: "Connection", reply: "Message") -> "bytes | Pending":
    """The whole response, or a coroutine that sends it."""
    head = connection.head
    code, head.rejected = head.rejected, 0
    status = b"404 Not Found" if code == -32601 else b"400 Bad Request" if code else OK
    parts: "Any" = as_parts(reply)
    if tuple not in map(type, parts) and (size := sum(map(len, parts))) < 2 * memory.block_size:
        return b"".join([head.response(status, b"", JSON, size)] + parts)
    pending = _send(connection, status, JSON, reply)
    for module in {_module_of(part[0]) for part in parts if type(part) is tuple} - {None}:
        pending = memory.holding(module.__name__, pending, module=module)
    return memory.holding(__name__, pending, brief=True)


def _module_of(function: "Any") -> "Any":
    """The pageable module, if any, that makes a part as it is sent. It may have been dropped."""
    module = function.__globals__.get("PAGEABLE")
    return None if module is True else module


def page(connection: "Connection", head: "Head", body: bytes) -> "Pending":
    path, headers = connection.listener.pages[head.path]
    return memory.holding(__name__, _send(connection, OK, headers, [(_read, path)]), brief=True)


def _read(path: str) -> "Iterator[bytes]":
    with open(path, "rb") as file:
        while block := file.read(memory.block_size):
            yield block


async def _send(connection: "Connection", status: bytes, headers: bytes, body: "Message") -> None:
    """In a full heap, long replies take turns. Their requests have been acted on, so they can."""
    _line.append(connection)
    try:
        if _is_behind(connection) and not memory.has_room(_UNDER_WAY):
            connection.sending = True
            while _is_behind(connection):
                connection.since = ticks_ms()
                await asyncio.sleep(0.02)
            connection.sending = False
        await _send_blocks(connection, status, headers, body)
    finally:
        _line.remove(connection)


def _is_behind(connection: "Connection") -> bool:
    """A stranger, who may ask for a page and never read it, holds up only other strangers."""
    return any(each.trusted >= connection.trusted for each in _line[: _line.index(connection)])


async def _send_blocks(
    connection: "Connection", status: bytes, headers: bytes, body: "Message"
) -> None:
    head = connection.head
    opening, size, held = head.response(status, None, headers), memory.block_size, []
    segments = 0
    for block in blocks(body, size):
        held.append(block)
        if len(block) == size and len(opening) + size * len(held) >= _SEGMENT:
            await connection.send_block(held, opening)
            opening, held, segments = b"", [], segments + 1
            # Each reply under way holds memory, so only a very long one takes turns with others.
            if segments > 8 and not memory.is_short:
                await asyncio.sleep(0)
    if opening:
        opening = head.response(status, b"", headers, sum(map(len, held)))
        await connection.send(opening, *held)
    else:
        await connection.send_block(held, last=True)
