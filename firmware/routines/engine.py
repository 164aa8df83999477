"""Decides when a routine is triggered, and when its hold ends. `acting` does what follows.

Intervals, `for` and cooldowns go by the uptime, so that they need no clock. A time of day is due
once the clock has reached it, and the next one is sought from then on. So a clock that jumps ahead
brings a run forward, and one that jumps back repeats none. Only a jump of a day or more counts as a
new date, from which the routines start afresh as they do after a boot.
"""

from chipmcp.base import memory
from chipmcp.base.port import print_exception
from firmware import clock, parts, routines, system
from firmware.parts.part import holds
from firmware.routines import watch

PAGEABLE = True

_GRACE = 300  # a run that a boot has missed by less than this is made up
_RETRY = 10  # seconds from one question to the guards to the next


async def run(skew: int) -> None:
    """One round. `skew` is what `watch.skew` was until now."""
    try:
        for routine in routines.entries[:]:
            if routine.plan and abs(watch.skew - skew) >= watch.DAY:
                reset(routine, clock.now(), not skew)
        for routine in routines.entries[:]:
            if routine.is_stirred(clock.now()):
                await _wake(routine)
        if watch.save_due <= system.uptime:
            watch.flush()
    finally:
        watch.is_busy = False


def reset(routine: watch.Routine, now: int, is_first: bool) -> None:
    """Work out what is due. It `is_first` unless the routine has known the date before."""
    plan, uptime = routine.plan, system.uptime
    routine.seen, routine.due = -1, 0
    if "every" in plan and not routine.wait:
        routine.wait = uptime + plan["every"]
    if not now:
        return
    is_new = not 0 < routine.start < now + watch.DAY
    if is_first:
        if not routine.rest and routine.cooled > now:
            routine.rest = uptime + min(routine.cooled - now, plan.get("cooldown", 0))
        if plan.get("every", 0) >= 3600 and not is_new:  # shorter ones keep no record
            left = max(routine.start + plan["every"] - now, 1)
            routine.wait = min(routine.wait, uptime + left)
    if "at" in plan:
        dealt_with = max(routine.start, now - _GRACE)
        routine.due = routines.times.following(plan, now if is_new else dealt_with)
        if "ends" in plan:
            start, end = routines.times.window(plan, now)
            if now < end and (is_new or routine.start < start):
                routine.due = start
                return
    if is_new:
        routine.start = now
        routines.store.touch(routine)


async def _wake(routine: watch.Routine) -> None:
    seen = routine.seen = routine.look()
    plan, now = routine.plan, clock.now()
    if not now and ("at" in plan or "ends" in plan) and routine.state != watch.HOLDING:
        routine.wait = 0
        return
    try:
        is_resumed = routine.state and _tend(routine, seen, now)
        is_triggered = _is_triggered(routine, seen, now)
        if is_resumed or (is_triggered and not routine.state):
            pending = routines.acting.act(routine, now)
            await memory.holding("firmware.routines.acting", pending)
    except Exception as error:  # the flash, say. The other routines go on
        print_exception(error)
        routine.time, routine.result = now, "failed: %r" % error


def _tend(routine: watch.Routine, seen: int, now: int) -> bool:
    """End the hold if it is over. Returns whether one that has been waiting can now begin."""
    plan, end = routine.plan, routine.end
    if seen & watch.LOST:
        routine.time, routine.result = now, "ended: %s was switched off" % plan["set"]
        routines.acting.release(routine, "")
    elif seen & watch.OVER or (end and not end - 2 * watch.DAY < now < end):
        routines.acting.release(routine, "until reached")
    elif routine.state == watch.HOLDING:
        if seen & watch.UNKNOWN:
            routine.time, routine.result = now, "ended: a sensor failed"
            routines.acting.release(routine, "a sensor failed", True)
    elif seen & watch.FALSE:
        routines.acting.release(routine, "")
    elif seen & watch.UNKNOWN or not holds(plan.get("only_if", ())):
        routine.wait = 0
    elif routine.wait <= system.uptime:
        routine.wait = system.uptime + _RETRY
        return not parts.commands.objection(plan["set"])
    return False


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
