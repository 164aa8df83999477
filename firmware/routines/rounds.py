"""Goes round the routines that have something to decide, and sets their outputs."""

import asyncio

from chipmcp import ToolError
from chipmcp.base import memory
from chipmcp.base.port import print_exception
from firmware import alerts, clock, parts, routines, system
from firmware.routines import watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Any

PAGEABLE = True

_ACTING = 6 * memory.MODULE  # for the code that sets an output


async def run(skew: int) -> None:
    """`skew` is what `watch.skew` was until now."""
    try:
        await _others_done()
        for routine in routines.entries:
            if routine.plan and abs(watch.skew - skew) >= watch.DAY:
                routines.schedule.reset(routine, clock.now(), not skew)
        for routine in routines.entries[:]:
            now = clock.now()
            try:
                if routine.is_stirred(now) and routines.engine.wake(routine, now):
                    await _act(routine, now)
            except Exception as error:  # the flash, say. The other routines go on
                print_exception(error)
                routine.time, routine.result = now, "failed: %r" % error
        if watch.save_due <= system.uptime:
            watch.flush()
    finally:
        watch.is_busy = False


async def _others_done() -> None:
    """If room is short, give a measurement or a reply up to a second to end and free some."""
    for _ in range(20):
        if memory.passing <= 1 or memory.has_room(_ACTING, True):  # the one is this round
            return
        await asyncio.sleep(0.05)


async def _act(routine: watch.Routine, now: int) -> None:
    """One that is WAITING was triggered earlier, and has only its output left to set."""
    plan, keys = routine.plan, routines.store.get(routine)["keys"]
    who, is_fresh = "routine " + routine.name, not routine.state
    if not routines.acting.begin(routine, keys, now):
        return
    try:
        if "set" in plan:
            result: "Any" = parts.commands.carry_out(plan["set"], keys["to"], who, False)
            if not isinstance(result, dict):  # a guard wants a pause first
                await result
    except ToolError as error:
        routines.acting.refuse(routine, keys, str(error))
    if "notify" in keys and is_fresh:
        alerts.queue.send(who, keys["notify"], routines.acting.readings(plan))
