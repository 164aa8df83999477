"""The tool of an output that has `confirm`: it asks the user before it goes on."""

from chipmcp import Bool, ToolError
from chipmcp.base import memory
from firmware import parts, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable
    from typing import Any

    from chipmcp.context import Context
    from firmware.parts import Facts
    from firmware.parts.control import Arguments
    from firmware.parts.part import Reading

PAGEABLE = True


def tool(ctx: "Context", facts: "Facts", **arguments: object) -> "Reading | Awaitable[Reading]":
    if not parts.control.says_on(facts, arguments):
        return parts.control.request(facts, arguments, True)
    parts.control.admit(facts)  # so that nobody is asked in vain
    output: "Any" = system.parts[facts["id"]]
    return memory.holding(__name__, _ask(ctx, facts, arguments, output.offs))


async def _ask(ctx: "Context", facts: "Facts", arguments: "Arguments", offs: int) -> "Reading":
    """If a client says off meanwhile, the library cancels this call."""
    question = parts.facts(facts["id"])["question"]
    for name, value in sorted(arguments.items()):
        if type(value) in (int, float):
            question += " (%s: %g)" % (name, value)
    await require_yes(ctx, question, "Switch it on")
    parts.control.require_no_off(facts, offs)
    result: "Any" = parts.control.request(facts, arguments, True)
    return result if isinstance(result, dict) else await result


async def require_yes(ctx: "Context", question: str, label: str) -> None:
    """Raises ToolError unless the user ticks the box that has this label."""
    if not ctx.can("elicitation"):
        raise ToolError("The user must confirm this, but this client cannot ask (no elicitation).")
    # Some clients accept a form as it stands, with nobody there.
    answer = await ctx.elicit(question, Bool("confirm", label, default=False))
    if answer["action"] != "accept" or answer["content"]["confirm"] is not True:
        raise ToolError("The user did not confirm, so nothing changed.")
