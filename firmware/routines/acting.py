"""What a triggered routine does, and how it lets go. Outputs are set through all their guards.

Several routines may hold one output. The latest sets its values, and the last switches it off.
"""

from chipmcp import ToolError
from firmware import alerts, parts, routines, system
from firmware.parts.part import holds
from firmware.routines import watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Any, Json

PAGEABLE = True


async def act(routine: watch.Routine, now: int) -> None:
    """One that is WAITING was triggered earlier, and has only its output left to set."""
    plan, given = routine.plan, routines.store.get(routine)["keys"]
    is_fresh, cooldown = not routine.state, (routine.rest, routine.cooled)
    routine.time = now
    if is_fresh:
        end = routines.times.window(plan, now)[1] if "ends" in plan else 0
        if reason := _objection(routine, given, 0 < end <= now):
            routine.result = "skipped: " + reason
            routines.store.touch(routine)
            return
        routine.end = end
    if "cooldown" in plan:
        routine.rest = system.uptime + plan["cooldown"]
        routine.cooled = now and now + plan["cooldown"]
    if "until" in given:
        routine.state, routine.offs = watch.HOLDING, _offs(routine)
    if "every" not in plan:
        routine.wait = 0
    routine.result = "ok"
    routines.store.touch(routine)  # beforehand, so that a power cut cannot make it act twice
    if "set" in plan and (refusal := await _set(routine, given["to"])):
        routine.result = "refused: " + refusal
        _let_go(routine, True)
        if "notify" not in given:
            routine.rest, routine.cooled = cooldown
        routines.store.touch(routine)
    if "notify" in given and is_fresh:
        alerts.queue.send("routine " + routine.name, given["notify"], _readings(plan))


def _objection(routine: watch.Routine, given: "Json", is_late: bool) -> str:
    plan, seen = routine.plan, routine.look()
    if seen & watch.UNKNOWN:
        return "a sensor failed"
    if is_late or seen & watch.OVER:
        return "until is reached already"
    if not holds(plan.get("only_if", ())):
        return "only_if does not hold"
    if system.uptime < routine.rest:
        return "the cooldown has %d s to go" % (routine.rest - system.uptime)
    if given.get("to", {}).get("seconds") and _is_held(_others(routine)):
        return "another routine holds %s, which seconds would cut short" % plan["set"]
    return ""


async def _set(routine: watch.Routine, arguments: "Json") -> str:
    """Returns the refusal, if there is one."""
    try:
        await parts.drive(routine.plan["set"], arguments, "routine " + routine.name)
    except ToolError as error:
        return str(error)
    return ""


def release(routine: watch.Routine, reason: str, may_resume: bool = False) -> None:
    """End its hold, if it has one."""
    if routine.state:
        others = _others(routine)
        if (
            routine.state == watch.HOLDING
            and routine.offs == _offs(routine)
            and not _is_held(others)
        ):
            parts.commands.switch_off(routine.plan["set"], "routine " + routine.name, reason)
            for each in others + [routine]:
                each.offs = _offs(routine)
        _let_go(routine, may_resume)
        routines.store.touch(routine)


def _let_go(routine: watch.Routine, may_resume: bool) -> None:
    """A hold waits only while its `when` or its time window can say that it is still wanted."""
    plan = routine.plan
    if may_resume and routine.state and ("when" in plan or ("at" in plan and "ends" in plan)):
        routine.state, routine.wait = watch.WAITING, system.uptime + 10
    else:
        routine.state = routine.end = 0
        if "every" not in plan:
            routine.wait = 0


def _others(routine: watch.Routine) -> "list[watch.Routine]":
    """Those that hold the same output, or wait to."""
    id = routine.plan["set"]
    sharing = [each for each in routines.entries if each.state and each.plan["set"] == id]
    return [each for each in sharing if each is not routine and not each.look() & watch.LOST]


def _offs(routine: watch.Routine) -> int:
    output: "Any" = system.parts[routine.plan["set"]]
    return output.offs


def _is_held(others: "list[watch.Routine]") -> bool:
    return any(each.state == watch.HOLDING for each in others)


def _readings(plan: "Json") -> "Json":
    """Those that its conditions name."""
    readings = {}
    for key in ("when", "only_if"):
        for id, field, _, _ in plan.get(key, ()):
            reading = system.parts[id].reading
            if not isinstance(reading, str):
                readings[id if field == "value" else id + "." + field] = reading.get(field)
    return readings
