"""A routine's state, and the step that wakes the engine when there is something to decide."""

import asyncio

from chipmcp.base import memory
from firmware import clock, routines, system
from firmware.parts import part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Any, Json

# What `Routine.look` can see, a bit each.
TRUE, FALSE, UNKNOWN, OVER, LOST = 1, 2, 4, 8, 16
# A routine with `until` has its output on, or would but for a guard or a failed sensor.
HOLDING, WAITING = 1, 2

DAY = 86400

is_busy = False  # the engine is at work
skew = 0  # from the uptime to the wall clock, or 0 without one
save_due = 0  # an uptime, or 0 while the records on flash are up to date
_looked = -1


class Routine:
    # An instance stores only what differs from these, which saves heap.
    name = ""
    is_own = False  # it is from device.toml
    plan: "Json" = {}
    error = ""  # why it is broken

    seen = -1  # what `look` gave last
    done = False  # `when` has triggered it, and has not been false since
    offs = 0  # the output's own count, as long as nobody else has said off
    wait = 0  # the uptime at which `every`, `for` or a guard's pause is over
    rest = 0  # the uptime at which the cooldown is over
    due = 0  # the moment of the next run that `at` gives

    # These are its record, which is saved.
    key = 0  # the checksum of its definition
    paused = False
    state = 0  # HOLDING or WAITING
    end = 0  # the moment at which a time of day ends that
    start = 0  # runs up to this moment are dealt with
    cooled = 0  # the moment at which the cooldown is over
    time = 0  # the moment of its last result
    result = ""

    def look(self) -> int:
        """All that can change without a time coming. It allocates nothing."""
        plan, seen = self.plan, 0
        for key in ("when", "only_if", "until"):
            if key in plan:
                truth = part.holds(plan[key])
                if truth is None:
                    seen |= UNKNOWN
                elif key == "when":
                    seen |= TRUE if truth else FALSE
                elif key == "until" and truth:
                    seen |= OVER
        if self.state:
            output: "Any" = system.parts[plan["set"]]
            if output.offs != self.offs or (self.state == HOLDING and not output.is_on()):
                seen |= LOST
        return seen

    def is_stirred(self, now: int) -> bool:
        return bool(self.plan) and (
            0 < self.wait <= system.uptime
            or 0 < self.due <= now
            or 0 < self.end <= now
            or self.look() != self.seen
        )


def step(elapsed: int) -> None:
    """Follows the parts' steps. It looks once a second, and at each new reading."""
    global _looked, is_busy, skew
    if is_busy or _looked == part.taken + system.uptime:
        return
    _looked, now = part.taken + system.uptime, clock.now()
    before, skew = skew, now and now - system.uptime
    is_due = abs(skew - before) >= DAY or 0 < save_due <= system.uptime
    for routine in routines.entries:
        is_due = is_due or routine.is_stirred(now)
    if is_due:
        pending = routines.rounds.run(before)
        asyncio.create_task(memory.holding("firmware.routines.rounds", pending, brief=True))
        is_busy = True


def flush() -> None:
    if save_due:
        routines.store.save()
