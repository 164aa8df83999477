"""What a client is told of one routine."""

from firmware import clock, routines, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json
    from firmware.routines.watch import Routine

PAGEABLE = True


def describe(routine: "Routine", entry: "Json") -> "Json":
    plan, now = routine.plan, clock.now()
    coming = routine.due if "at" in plan else 0
    if "every" in plan and now:
        coming = now + routine.wait - system.uptime
    last = {"time": routines.times.text(routine.time), "result": routine.result}
    report = {
        "name": routine.name,
        "source": "device.toml" if routine.is_own else "client",
        "definition": entry["keys"],
        "state": _state(routine, now),
        "last": last if routine.result else None,
        "next": routines.times.text(coming),
    }
    if routine.error:
        report["problem"] = routine.error
    return report


def _state(routine: "Routine", now: int) -> str:
    if not routine.plan:
        return "broken" if routine.error else "paused"
    if not now and ("at" in routine.plan or "ends" in routine.plan):
        return "waiting for the clock"
    if routine.look() & routines.watch.UNKNOWN:
        return "waiting for a sensor"
    return ("ready", "holding", "waiting to switch on")[routine.state]
