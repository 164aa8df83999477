"""tools/call."""

import re
from builtins import len, str, type

from . import overlays
from .catalog import Entry
from .stateless import CAPABILITIES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Message, Sequence, Signature
    from .request import Request

_ESCAPED = re.compile(r"[^a-~#-Z !_\[\]^`]")  # in JSON, or at least not ASCII


class Tool(Entry):
    # An instance stores only what differs from these, which saves heap.
    read_only = asks_first = False
    task: "bool | str" = False
    output: "Signature | None" = None
    mirrored: "Sequence[tuple[bytes, tuple[str, ...]]]" = ()  # headers, and their arguments' paths

    def succeed(self, request: "Request", value: "Any") -> "Message":
        if type(value) is str and len(value) < 200 and not (_ESCAPED.search(value) or self.output):
            result = b"".join((b'"content":[{"type":"text","text":"', value.encode(), b'"}]'))
        else:
            result = overlays.results.of_value(request, self, value)
        if request.server.observers:
            overlays.results.report(request, self.name, None)
        return result

    def fail(self, request: "Request", error: Exception) -> bytes:
        return overlays.failures.tool_result(request, self, error)


def call(request: "Request") -> "Any":
    server, peer = request.server, request.peer
    tool, arguments = server.catalogs["tools"].find(request)
    if tool.mirrored and request.modern and peer.headers is not None:
        overlays.mirroring.check_arguments(request, tool)
    if peer.read_only and not tool.read_only:
        return tool.fail(request, overlays.failures.read_only())
    task = tool.task
    if task and request.modern:
        maybe = "extensions" in request.params["_meta"][CAPABILITIES]
    else:
        maybe = "task" in request.params and "tasks" in server.features
    if maybe or task == "required":
        return overlays.task_starting.call(request, tool, arguments)
    return tool.run(request, arguments)
