"""Checks a plan against the board's parts. Like `definition`, it runs on the computer too."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Json = dict[str, Any]

PAGEABLE = True


def bind(
    plan: "Json",
    given: "Json",
    outputs: "list[str]",
    condition: "Callable[[str], Any]",
    wants_on: "Callable[[str, Json], bool]",
) -> bool:
    """Parse its conditions, and return whether it switches an output on. Raises ValueError.

    So do the two functions: one parses a condition, and one checks an output's arguments.
    """
    key = "set"
    try:
        if "set" in plan and plan["set"] not in outputs:
            known = ", ".join(outputs) or "none"
            raise ValueError("There is no output %s. The outputs are: %s" % (plan["set"], known))
        for key in ("when", "only_if", "until"):
            if key in plan:
                plan[key] = condition(plan[key])
        key = "to"
        is_on = "set" in plan and wants_on(plan["set"], given["to"])
        if "until" in given and not is_on:
            raise ValueError("It must switch on, since until ends it by switching off")
        return is_on
    except ValueError as error:
        raise ValueError("%s: %s" % (key, str(error).rstrip(".")))
