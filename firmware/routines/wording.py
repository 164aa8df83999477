"""Puts a routine in words, for the user who is to agree to it."""

import json

from firmware import parts, routines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json
    from firmware.routines.watch import Routine

PAGEABLE = True


def question(routine: "Routine", entry: "Json") -> str:
    """Without `notify`, which is any text that the client likes."""
    keys = entry["keys"]
    shown = [key for key in routines.definition.KEYS.split() if key not in ("set", "notify")]
    return "%s The routine %s would do so by itself from now on: %s." % (
        parts.facts(routine.plan["set"])["question"],
        routine.name,
        "; ".join("%s %s" % (key, _words(keys[key])) for key in shown if key in keys),
    )


def _words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join("%s=%s" % (name, json.dumps(value[name])) for name in sorted(value))
    return " ".join((", ".join(value) if isinstance(value, list) else str(value)).split())
