"""A tool, and tools/call. The usual call stays in this file; `results` has the other outcomes."""

from .. import features, revisions
from ..base.codec import encode
from ..base.errors import ToolError
from ..core.catalog import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.request import Request
    from ..hints import Any, Json, Message, Parts, Pending, Sequence, Signature

TEXT = b'"content":[{"type":"text","text":'


class Tool(Entry):
    # An instance stores only what differs from these, which saves heap.
    read_only = asks_first = False
    switches = False  # some of its arguments have a value that means off
    task: "bool | str" = False
    output: "Signature | None" = None
    mirrored: "Sequence[tuple[bytes, tuple[str, ...]]]" = ()  # headers, and their arguments' paths

    def succeed(self, request: "Request", value: "Any") -> "Message":
        if value is True and not self.output:
            result = TEXT + b'"true"}]'
        elif type(value) is str and len(value) < 400 and not self.output:
            result = b"".join((TEXT, encode(value), b"}]"))
        else:
            result = features.results.of_value(request, self, value)
        if request.server.observers:
            request.report(None)
        return result

    def fail(self, request: "Request", error: Exception) -> bytes:
        return features.results.of_error(request, error)


def call_tool(request: "Request") -> "Message | Json | Pending":
    peer = request.peer
    tool, arguments = request.server.tools.find(request)
    request.tool = tool
    if peer.read_only and not tool.read_only:
        return tool.fail(request, ToolError("This token is read-only."))
    if tool.switches or peer.gone:
        if off := features.switching.as_off(request, tool, arguments):
            return features.switching.switch_off(request, tool, off)
        if (peer.gone or peer.overtaken) and (reason := features.switching.objection(peer, tool)):
            return tool.fail(request, ToolError(reason))
    if tool.task or "task" in request.params:
        if tool.task == "required" or revisions.mentions_tasks(request):
            return features.task_life.call(request, tool, arguments)
    return tool.run(request, arguments)


def list_tools(request: "Request") -> "Parts":
    return features.listings.page(request, request.server.tools)
