"""Whether the project fits the heap, judged before the transports begin. Dropped afterwards."""

from chipmcp.base import memory
from firmware import say, supervisor, system


def require() -> None:
    """`chipmcp deploy` reads this line."""
    system.room = room = system.room + memory.room_left(system.server.limits)
    figures = "the project needs %d of the heap's %d bytes" % (memory.budget - room, memory.budget)
    if system.safe_mode:
        return
    if room < 0:
        raise supervisor.SetupError(figures)
    say("memory: " + figures)
