"""Why an output must not come on now: which guard stands in the way, and for how long."""

from firmware import system
from firmware.parts.part import holds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from firmware.parts import Facts

    Objection = tuple[str, int]  # the words, and the milliseconds after which it passes, or 0

PAGEABLE = True


def barring(facts: "Facts") -> "Objection | None":
    """Those of the guards that refuse. The one of `settling` can be waited for."""
    return _resting(facts) or _rival_on(facts) or _unmet(facts)


def _resting(facts: "Facts") -> "Objection | None":
    output: "Any" = system.parts[facts["id"]]
    left = facts.get("min_off", 0) - output.age()
    if left <= 0 or output.is_on():
        return None
    return _wait("%s is resting (min_off)" % output.id, left)


def settling(facts: "Facts") -> "Objection | None":
    longest, objection = 0, None
    for id, pause in facts.get("rivals", ()):
        rival: "Any" = system.parts[id]
        if (left := pause - rival.age()) > longest:
            longest, objection = left, _wait("%s has just gone off (interlock_wait)" % id, left)
    return objection


def _wait(reason: str, left: int) -> "Objection":
    return "%s. Try again in %d s." % (reason, (left + 999) // 1000), left


def _rival_on(facts: "Facts") -> "Objection | None":
    for id, _ in facts.get("rivals", ()):
        rival: "Any" = system.parts[id]
        if rival.is_on():
            return "%s is interlocked with %s, so switch %s off first." % (facts["id"], id, id), 0
        if isinstance(rival.reading, str):
            return "%s is interlocked with %s, which failed and may be on." % (facts["id"], id), 0
    return None


def _unmet(facts: "Facts") -> "Objection | None":
    output: "Any" = system.parts[facts["id"]]
    for comparison in output.condition:
        id, field = comparison[:2]
        part: "Any" = system.parts[id]
        if hasattr(part, "poll"):
            part.poll()  # a sensor that is quick then has a new reading
        if holds((comparison,)):
            continue
        reading, wait = part.reading, 0
        if not reading:
            state, wait = "%s has no reading yet. Try again in 5 s" % id, 5000
        elif isinstance(reading, str):
            state = "%s failed (%s)" % (id, reading)
        else:
            subject = id if field == "value" else id + "." + field
            state = "%s is %s" % (subject, str(reading.get(field)).lower())
        return "%s runs only if %s (only_if), but %s." % (output.id, facts["only_if"], state), wait
    return None
