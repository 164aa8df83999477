"""Sets outputs for the board's own code. It checks and logs, as the library does for a client."""

import chipmcp
from chipmcp import ToolError, core
from chipmcp.base import memory
from firmware import action_log, parts, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable
    from typing import Any

    from chipmcp.core.declaration import Argument
    from firmware.parts import Facts
    from firmware.parts.control import Arguments
    from firmware.parts.part import Reading

PAGEABLE = True


def checked(id: str, arguments: "Arguments") -> "Arguments":
    """With the defaults filled in. Raises ToolError."""
    return _checked(_declared(parts.facts(id)), arguments)


def _declared(facts: "Facts") -> "list[Argument]":
    if "arguments" not in facts:
        raise ToolError("%s is no output, so it cannot be set." % facts["id"])
    return [getattr(chipmcp, kind)(name, **rest) for kind, name, rest in facts["arguments"]]


def _checked(declared: "list[Argument]", arguments: "Arguments") -> "Arguments":
    try:
        core.conversion.refuse_unknown(arguments, [each.name for each in declared])
        return core.conversion.members(declared, arguments, True)
    except ToolError as error:
        raise ToolError(core.failures.describe(error))


def wants_on(id: str, arguments: "Arguments") -> bool:
    return parts.control.says_on(parts.facts(id, True), arguments)


def objection(id: str) -> "str | None":
    """Why the output could not come on now, if so. Nothing moves, and nothing is logged."""
    facts = parts.facts(id, True)
    try:
        parts.readings.report(facts)
        parts.control.admit(facts)
    except ToolError as error:
        return str(error)
    return None


def switch_off(id: str, who: str, reason: str = "ok") -> None:
    """Never raises. An output that has failed is tried again until it is off."""
    try:
        carry_out(id, None, who, False, reason)
    except ToolError:
        pass  # it is in the log


def carry_out(
    id: str, arguments: "Arguments | None", who: str, lasting: bool, reason: str = "ok"
) -> "Reading | Awaitable[Reading]":
    """None means off. `restore` brings back only what is `lasting`.

    Only a change or a refusal is logged, so that a loop does not flood the log.
    """
    facts, action = parts.facts(id), id + " off"
    before = system.parts[id].reading
    try:
        if arguments is not None:
            action = " ".join([id] + ["%s=%s" % pair for pair in sorted(arguments.items())])
        arguments = _meant(facts, arguments)
        if memory.is_short:  # the code that checks and the code that acts do not fit together
            memory.next_step()
        result: "Any" = parts.control.request(facts, arguments, lasting)
    except ToolError as error:
        action_log.record(who, action, str(error), True)
        raise
    if not isinstance(result, dict):
        return memory.holding(__name__, _logged(result, who, action))
    if system.parts[id].reading != before:
        action_log.record(who, action, reason)
    return result


def _meant(facts: "Facts", arguments: "Arguments | None") -> "Arguments":
    """What says off switches off, whatever else it holds."""
    if arguments is None:
        return {}
    try:
        return _checked(_declared(facts), arguments)
    except ToolError:
        if "active" in facts and all(arguments.get(name) == 0 for name in facts["active"]):
            return {}
        raise


async def _logged(pending: "Awaitable[Reading]", who: str, action: str) -> "Reading":
    try:
        reading = await pending
    except ToolError as error:
        action_log.record(who, action, str(error), True)
        raise
    action_log.record(who, action)
    return reading
