"""Off always works, and nothing comes on late.

A call says off when it gives every argument that has an `off` value that very value. It then runs
to its end whatever else it holds, and overtakes the tool's earlier calls: those that are still
running, and those that have reached a transport but not yet the server.
"""

from .. import core, features
from ..base.codec import copied
from ..base.errors import Invalid, McpError
from ..core.calls import cancel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.request import Peer, Request
    from ..hints import Any, Json, Message, Pending
    from .tools import Tool

PAGEABLE = True


def as_off(request: "Request", tool: "Tool", given: "Json") -> "Json | None":
    """The checked arguments, if the call says off. A bad one becomes its default, or None."""
    checked = {}
    arguments: "Any" = tool.signature if tool.switches else ()
    for argument in arguments:
        name, off = argument.name, argument.off
        try:
            value = core.conversion.check(argument, given[name]) if name in given else None
        except Invalid:
            value = None
        if off is not None and value != off:
            is_implied = value is None and argument.default == off
            return _as_implied_off(arguments, given) if is_implied else None
        if value is None and argument.default is not ...:
            value = copied(argument.default)
        checked[name] = value
    return checked


def _as_implied_off(arguments: "Any", given: "Json") -> "Json | None":
    """A default says off only in a faultless call, since a faulty one may have meant on."""
    try:
        checked = core.conversion.members(arguments, given, True)
    except Invalid:
        return None
    return checked if all(each.off in (None, checked[each.name]) for each in arguments) else None


def switch_off(request: "Request", tool: "Tool", arguments: "Json") -> "Message | Json | Pending":
    server = request.server
    request.urgent, request.ends_with_client = True, False
    for call in [each for each in server.calls if each.tool == tool and not each.urgent]:
        cancel(call, "A later call switched it off, so this one was stopped.")
    for mark in server.inlets:
        mark(request.peer, tool)
    if tool.task:
        try:
            return features.task_life.call(request, tool, arguments, True)
        except McpError:  # it cannot be a task now, and nothing has run
            request.task = None
    return tool.run(request, arguments, True)


def objection(peer: "Peer", tool: "Tool") -> "str | None":
    """Why a call that does not say off must not start, if so."""
    if peer.gone and not tool.read_only:
        return "The client hung up before the call could start, so nothing ran."
    if tool in peer.overtaken:
        return "Another call switched it off while this one waited, so nothing ran."
    return None
