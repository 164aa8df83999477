"""While memory is tight, a newcomer waits for the requests that are under way."""

import asyncio

from .. import overlays
from ..port import elapsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..http.listener import Listener


async def wait_for_memory(listener: "Listener") -> None:
    for _ in range(100):
        if not _active(listener) or listener.server.make_room():
            break
        await asyncio.sleep(0.02)


def _active(listener: "Listener") -> bool:
    """Whether any request is under way. One that has stalled is ended."""
    active, patience = False, listener.grace * (10 if overlays.room < 24_000 else 20)
    for each in listener.connections[:]:
        quiet = elapsed(each.since)
        if each.sending or each.receiving or not each.trusted:
            active = True
            if quiet > patience:
                each.drop()
        elif not each.standing and quiet < listener.grace:
            active = True
    return active
