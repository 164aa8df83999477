"""Decides when a routine is triggered, and when its hold ends.

Intervals, `for` and cooldowns go by the uptime, so that they need no clock. A time of day is due
once the clock has reached it, and the next one is sought from then on. So a clock that jumps ahead
brings a run forward, and one that jumps back repeats none. Only a jump of a day or more counts as a
new date, from which the routines start afresh as they do after a boot.
"""

from firmware import parts, routines, system
from firmware.parts.part import holds
from firmware.routines import watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Any

PAGEABLE = True

_RETRY = 10  # seconds from one question to the guards to the next


def wake(routine: watch.Routine, now: int) -> bool:
    """Returns whether it is to act."""
    seen = routine.seen = routine.look()
    plan = routine.plan
    if not now and ("at" in plan or "ends" in plan) and routine.state != watch.HOLDING:
        routine.wait = 0
        return False
    is_resumed = bool(routine.state) and _tend(routine, seen, now)
    is_triggered = _is_triggered(routine, seen, now)
    return is_resumed or (is_triggered and not routine.state)


def _tend(routine: watch.Routine, seen: int, now: int) -> bool:
    """End the hold if it is over. Returns whether one that has been waiting can now begin."""
    plan, end = routine.plan, routine.end
    if seen & watch.LOST:
        routine.time, routine.result = now, "ended: %s was switched off" % plan["set"]
        routines.holding.let_go(routine, _is_barred(routine))
    elif seen & watch.OVER or (end and not end - 2 * watch.DAY < now < end):
        routines.holding.release(routine, "until reached")
    elif routine.state == watch.HOLDING:
        if seen & watch.UNKNOWN:
            routine.time, routine.result = now, "ended: a sensor failed"
            routines.holding.release(routine, "a sensor failed", True)
    elif seen & watch.FALSE:
        routines.holding.release(routine, "")
    elif seen & watch.UNKNOWN or not holds(plan.get("only_if", ())):
        routine.wait = 0
    elif routine.wait <= system.uptime:
        routine.wait = system.uptime + _RETRY
        return not parts.commands.objection(plan["set"])
    return False


def _is_barred(routine: watch.Routine) -> bool:
    """Whether it was the output's own only_if that switched it off, which can pass."""
    output: "Any" = system.parts[routine.plan["set"]]
    return output.offs == routine.offs and not holds(output.condition)


def _is_triggered(routine: watch.Routine, seen: int, now: int) -> bool:
    plan, uptime = routine.plan, system.uptime
    if "when" in plan:
        return _has_become_true(routine, seen)
    if "at" in plan and 0 < routine.due <= now:
        routine.due = 0  # first, so that a failure is not met again and again
        routine.due, routine.start = routines.times.following(plan, now), now
    elif "every" in plan and routine.wait <= uptime:
        late = (uptime - routine.wait) % plan["every"]
        routine.wait, routine.start = uptime - late + plan["every"], now and now - late
    else:
        return False
    return True


def _has_become_true(routine: watch.Routine, seen: int) -> bool:
    """A failed sensor neither triggers a routine, nor makes it ready to be triggered again."""
    if seen & watch.FALSE:
        routine.done = False
    if routine.state:
        routine.done = routine.done or bool(seen & watch.TRUE)
        return False
    if routine.done or not seen & watch.TRUE:
        routine.wait = 0
        return False
    if "for" in routine.plan and not routine.wait:
        routine.wait = system.uptime + routine.plan["for"] + 1  # this second has begun already
    if system.uptime < routine.wait:
        return False
    routine.done = not seen & watch.UNKNOWN
    routine.wait = 0 if routine.done else -1  # which is over, but wakes nobody
    return routine.done
