"""What gives way when connections or memory run out."""

import asyncio

from .. import heap
from ..port import elapsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..http.connection import Connection
    from ..http.head import Head
    from ..http.listener import Listener


def make_way(connection: "Connection", head: "Head") -> None:
    """For an admitted request. A newcomer gets an idle client's place, or one reply."""
    listener, limit = connection.listener, connection.listener.server.limits.connections
    others = [each for each in listener.connections if each.trusted and each is not connection]
    for each in others if heap.critical else ():
        if not (each.bulky or each.receiving or each.busy()):
            each.head = None  # it is parsed again if the client repeats it
    if not connection.trusted and len(others) >= limit and not listener.shed(True):
        head.close_after()
        head.crowded = all(each.busy() for each in others)


async def wait_for_memory(listener: "Listener") -> None:
    """A newcomer waits for the requests that are under way."""
    for _ in range(100):
        if not _active(listener) or listener.server.make_room() or not heap.critical:
            break
        await asyncio.sleep(0.02)


def _active(listener: "Listener") -> bool:
    """Whether any request is under way. One that has stalled is ended."""
    active = False
    for each in listener.connections[:]:
        quiet = elapsed(each.since)
        if each.sending or each.receiving or not each.trusted:
            active = True
            if quiet > listener.grace * 10:
                each.drop()
        elif not each.standing and quiet < listener.grace:
            active = True
    return active
