"""Ends a hold. Several routines may hold one output, and then the last switches it off."""

from firmware import parts, routines, system
from firmware.routines import watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Any

PAGEABLE = True


def release(routine: watch.Routine, reason: str, may_resume: bool = False) -> None:
    if not routine.state:
        return
    output: "Any" = system.parts[routine.plan["set"]]
    if routine.state == watch.HOLDING and routine.offs == output.offs and not is_shared(routine):
        waiting = _others(routine) + [routine]
        parts.commands.switch_off(output.id, "routine " + routine.name, reason)
        for each in waiting:  # this off ends no other routine's wait
            each.offs = output.offs
    let_go(routine, may_resume)


def let_go(routine: watch.Routine, may_resume: bool) -> None:
    """A hold waits only while its `when` or its time window can say that it is still wanted."""
    plan = routine.plan
    if may_resume and routine.state and ("when" in plan or ("at" in plan and "ends" in plan)):
        routine.state, routine.wait = watch.WAITING, system.uptime + 10
    else:
        routine.state = routine.end = 0
        if "every" not in plan:
            routine.wait = 0
    routines.store.touch(routine)


def is_shared(routine: watch.Routine) -> bool:
    """Whether another routine holds its output."""
    return any(each.state == watch.HOLDING for each in _others(routine))


def _others(routine: watch.Routine) -> "list[watch.Routine]":
    id = routine.plan["set"]
    sharing = [each for each in routines.entries if each.state and each.plan["set"] == id]
    return [each for each in sharing if each is not routine and not each.look() & watch.LOST]
