"""Who gives way when connections or memory run out: strangers first, and then the longest idle."""

from ..base import memory
from ..base.port import elapsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .head import Head
    from .listener import Listener

PAGEABLE = True


def shed_any(listener: "Listener") -> bool:
    return shed(listener, all(each.trusted for each in listener.connections))


def relieve(listener: "Listener") -> bool:
    """Whether a wait will free memory: work is about to end, or an idle client has given way."""
    is_due = any(each.writer and not each.standing for each in listener.connections)
    return bool(memory.passing) or is_due or shed(listener, True, only_idle=True)


def shed(listener: "Listener", trusted: bool, only_idle: bool = False) -> bool:
    """Drop the quietest idle client, or stranger, unless even that one was just heard from."""
    quietest, longest = None, listener.grace
    for each in listener.connections:
        if each.trusted is trusted and not (trusted and each.busy()):
            # It may be an off. Behind a reply that is still due, it is only the hang-up.
            is_kept_waiting = each.data and not each.receiving
            is_unread = not each.writer and (is_kept_waiting or each.link.has_input())
            if elapsed(each.since) >= longest and not is_unread and (each.idle or not only_idle):
                quietest, longest = each, elapsed(each.since)
    if quietest:
        quietest.drop()
    return bool(quietest)


def make_way(listener: "Listener", head: "Head") -> None:
    """A newcomer past the limit gets an idle client's place, or else one reply."""
    others = [each for each in listener.connections if each.trusted]
    if len(others) >= listener.server.limits.connections and not shed(listener, True):
        head.close_after()
        head.crowded = all(each.busy() for each in others)
