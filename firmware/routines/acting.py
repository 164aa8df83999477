"""Whether a triggered routine acts, and its record of that."""

from firmware import routines, system
from firmware.parts.part import holds
from firmware.routines import watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Any, Json

PAGEABLE = True


def begin(routine: watch.Routine, keys: "Json", now: int) -> bool:
    """The record is saved before anything moves, so that a power cut cannot make it act twice."""
    plan, routine.time = routine.plan, now
    if not routine.state:
        end = routines.times.window(plan, now)[1] if "ends" in plan else 0
        if reason := _objection(routine, keys, 0 < end <= now):
            routine.result = "skipped: " + reason
            routines.store.touch(routine)
            return False
        routine.end = end
    if "cooldown" in plan:
        routine.rest = system.uptime + plan["cooldown"]
        routine.cooled = now and now + plan["cooldown"]
    if "until" in keys:
        output: "Any" = system.parts[plan["set"]]
        routine.state, routine.offs = watch.HOLDING, output.offs
    if "every" not in plan:
        routine.wait = 0
    routine.result = "ok"
    routines.store.touch(routine)
    return True


def refuse(routine: watch.Routine, keys: "Json", reason: str) -> None:
    """A guard has refused. Unless the routine sends an alert, it has then not acted."""
    routine.result = "refused: " + reason
    if "notify" not in keys:
        routine.rest = routine.cooled = 0
    routines.holding.let_go(routine, True)


def _objection(routine: watch.Routine, keys: "Json", is_late: bool) -> str:
    plan, seen = routine.plan, routine.look()
    if seen & watch.UNKNOWN:
        return "a sensor failed"
    if is_late or seen & watch.OVER:
        return "until is reached already"
    if not holds(plan.get("only_if", ())):
        return "only_if does not hold"
    if system.uptime < routine.rest:
        return "the cooldown has %d s to go" % (routine.rest - system.uptime)
    if keys.get("to", {}).get("seconds") and routines.holding.is_shared(routine):
        return "another routine holds %s, which seconds would cut short" % plan["set"]
    return ""


def readings(plan: "Json") -> "Json":
    """Those that its conditions name."""
    readings = {}
    for key in ("when", "only_if"):
        for id, field, _, _ in plan.get(key, ()):
            reading = system.parts[id].reading
            if not isinstance(reading, str):
                readings[id if field == "value" else id + "." + field] = reading.get(field)
    return readings
