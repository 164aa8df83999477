"""Serves one client over a channel: anything with `async receive()` and `async send(data)`.

One task reads, and sends the replies that are ready at once. Another sends whatever comes later.
"""

import asyncio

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
    peer, lock = Peer(), asyncio.Lock()
    peer.read_only, peer.portable = read_only, portable
    peer.session = session = Session()
    peer.outbox = session.stream = outbox = Outbox(server.limits, True)
    async with server:
        outbox.reader = reading = asyncio.create_task(_read(server, peer, channel, lock, grace_ms))
        try:
            while (message := outbox.take()) or not outbox.ended:
                await (_send(peer, channel, lock, message) if message else outbox.wait())
            if error := await reading:
                raise error
        except OSError:
            pass
        finally:
            reading.cancel()
            overlays.sessions.end(server, session)


async def _read(
    server: "Server", peer: "Any", channel: "Any", lock: "Any", grace_ms: int
) -> "Exception | None":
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
                await _send(peer, channel, lock, data)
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
        outbox.ended = True
        outbox.changed.set()
    return None


async def _send(peer: Peer, channel: "Any", lock: "Any", message: "Message") -> None:
    await lock.acquire()
    try:
        if type(message) is bytes and len(message) < BLOCK:
            await channel.send(message)
            return
        begun = failure = None
        pending = blocks(message)
        piecewise = getattr(channel, "takes_blocks", False)
        while True:
            try:
                block = next(pending) if piecewise else b"".join(pending)
            except Exception as error:  # such as a file in the reply that cannot be read
                failure = overlays.mishaps.failure(peer, message, error)
                break
            if not piecewise or len(block) < BLOCK:
                await channel.send(block)
                return
            begun = True
            await channel.send(block, False)
        if begun:
            await channel.send(b"")
        await channel.send(failure)
    finally:
        lock.release()
        if type(message) is list:
            message.clear()  # a waiting task's spent stack slots would keep its text alive
