"""Works out a routine's next run: when it is made, after a boot, and when the date is new."""

from firmware import clock, routines, system
from firmware.parts import part
from firmware.routines import watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Any

PAGEABLE = True

_GRACE = 300  # a run that a boot has missed by less than this is made up


def start(routine: watch.Routine) -> None:
    """Of what it held before a boot, only a time window is taken up. `when` starts afresh."""
    plan = routine.plan
    if routine.paused:
        routine.plan = plan = {}
    if routine.state and "at" in plan and "ends" in plan:
        output: "Any" = system.parts[plan["set"]]
        routine.state, routine.offs = watch.WAITING, output.offs
    elif routine.state:
        routine.state = routine.end = routine.cooled = 0
    now = clock.now()
    if len(routines.entries) == 1:  # none has watched the clock, so the date would pass for new
        watch.skew = now and now - system.uptime
    if plan:
        reset(routine, now, True)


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


def start_watching() -> None:
    if watch not in part.steppers:
        part.steppers.append(watch)
        system.cleanups.append((watch.flush,))
