"""Serves one client over a channel: anything with `async receive()` and `async send(data)`.

One task reads, and sends the replies that are ready at once. Another sends whatever comes later.
"""

import asyncio
from builtins import bytes, len, type

from .. import overlays
from ..codec import BLOCK, blocks
from ..collector import NO_MEMORY, too_large
from ..collector import Dropped as Dropped
from ..dispatcher import handle
from ..outbox import Outbox
from ..request import Peer
from ..sessions import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Message
    from ..server import Server


async def serve(
    server: "Server",
    channel: "Any",
    *,
    read_only: bool = False,
    portable: bool = False,
    grace_ms: int = 0,
) -> None:
    """Serve until the channel ends or raises OSError. The client's calls are then cancelled.

    :param read_only: The client can read, but change nothing.
    :param portable: Lists tool names with `_` for `.`.
    :param grace_ms: How long calls get to finish and reply after the end of input.
    """
    peer: "Any" = Peer()
    peer.replying = peer.delivering = False  # each task's claim on the channel; a lock costs more
    peer.read_only, peer.portable = read_only, portable
    peer.session = session = Session()
    peer.outbox = session.stream = outbox = Outbox(server.limits, True)
    async with server:
        outbox.reader = reading = asyncio.create_task(_read(server, peer, channel, grace_ms))
        try:
            while (message := not peer.replying and outbox.take()) or not outbox.ended:
                peer.delivering = bool(message)
                await (_send(peer, channel, message) if message else outbox.wait())
            if error := await reading:
                raise error
        except OSError:
            pass
        finally:
            reading.cancel()
            overlays.sessions.end(server, session)


async def _read(server: "Server", peer: "Any", channel: "Any", grace_ms: int) -> "Exception | None":
    outbox, limit = peer.outbox, server.limits.body
    try:
        while True:
            try:
                if (data := await channel.receive()) is None:
                    break
                if len(data) > limit:
                    raise too_large(limit, data)
                try:
                    data = handle(server, peer, data)
                except MemoryError:
                    raise Dropped(NO_MEMORY, data[:128])
            except Dropped as error:
                data = overlays.mishaps.refusal(peer, *error.args)
            if type(data) is bytes or type(data) is list:
                peer.replying = True
                while peer.delivering:
                    await asyncio.sleep(0.005)
                await _send(peer, channel, data)
                peer.replying = False
                if outbox.events:
                    outbox.changed.set()
            else:
                await asyncio.sleep(0)  # a handler starts before the next message is read
            data = None
            while outbox.events and outbox.full():
                await asyncio.sleep(0.01)
        while grace_ms > 0 and overlays.sessions.calls_of(server, peer.session):
            grace_ms -= 20
            await asyncio.sleep(0.02)
    except Exception as error:
        return error
    finally:
        outbox.ended = True  # with `replying` still set, a failed send also stops the other task
        outbox.changed.set()
    return None


def _send(peer: Peer, channel: "Any", message: "Message") -> "Any":
    if type(message) is bytes and len(message) < BLOCK:
        return channel.send(message)
    return _send_long(peer, channel, message)


async def _send_long(peer: Peer, channel: "Any", message: "Message") -> None:
    pending, piecewise, begun = blocks(message), getattr(channel, "takes_blocks", False), False
    while True:
        try:
            block = next(pending) if piecewise else joined(message)
        except Exception as error:  # such as a file in the reply that cannot be read
            block = overlays.mishaps.failure(peer, message, error)
            if begun:
                await channel.send(b"")
            break
        if not piecewise or len(block) < BLOCK:
            break
        begun = True
        await channel.send(block, False)
    if type(message) is list:
        message.clear()  # a waiting task's spent stack slots would keep its text alive
    await channel.send(block)


def joined(message: "Message") -> bytes:
    """One growing buffer, where a list of blocks would be strewn over the heap before the join."""
    whole = bytearray()
    for block in blocks(message):
        whole += block
    return bytes(whole)
