"""Builds errors, and the replies that carry them."""

from .. import heap, overlays
from ..codec import encode, present
from ..errors import Invalid, McpError, ToolError
from ..port import print_exception
from ..request import OPENING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Json
    from ..request import Peer, Request
    from ..tools import Tool


def rejection(code: int, message: str, data: "Json | None" = None) -> McpError:
    error = McpError(code, message, data)
    error.rejects = True
    return error


def invalid_request(reason: str) -> McpError:
    return rejection(-32600, "Invalid request: " + reason, {"reason": reason})


def unparsable() -> McpError:
    return rejection(-32700, "Parse error", {"reason": "not valid JSON in UTF-8"})


def unknown_method(request: "Request", message: str = "Method not found") -> McpError:
    error = McpError(-32601, message, {"method": request.method[:100]})
    error.rejects = request.modern
    return error


def invalid_param(request: "Request", name: str, message: str = "") -> McpError:
    expected = "params." + name if name else "params"
    data = {"method": request.method[:100], "expected": expected}
    return McpError(-32602, message[:200] or "Missing or invalid " + expected, data)


def unknown_name(request: "Request") -> McpError:
    return invalid_param(request, "name", "Unknown name: " + request.need("name"))


def lacking(name: str, required: "Json") -> McpError:
    message = "The client does not offer the %s capability" % name
    return rejection(-32021, message, {"requiredCapabilities": required})


def over_limit(request: "Request", name: str, value: int) -> McpError:
    return _turned_away(request, name, "The limit on %s (%d) is reached." % (name, value))


def out_of_memory(request: "Request") -> McpError:
    return _turned_away(request, "memory", "There is not enough free memory.")


def _turned_away(request: "Request", name: str, message: str) -> McpError:
    if request.server.observers:
        overlays.results.report_unfinished(request, message)
    return McpError(-32603, message + " Try again later.", {"limit": name})


def describe(error: Exception, what: str = "argument") -> str:
    """What a client may know of an error. The rest of a crash goes to the console."""
    if isinstance(error, Invalid):
        return "Invalid %s: %s %s" % (what, error.path.lstrip(".") or "it", error)
    if isinstance(error, (McpError, ToolError)):
        return str(error)
    print_exception(error)
    if isinstance(error, MemoryError):
        heap.drop_ballast()
        heap.recover()
    return "Internal error (%s). The device's console has the details." % type(error).__name__


def read_only() -> ToolError:
    return ToolError("This token is read-only.")


def tool_result(request: "Request", tool: "Tool", error: Exception) -> bytes:
    text, request.failed = describe(error), True
    if request.server.observers:
        overlays.results.report(request, tool.name, text)
    if isinstance(error, McpError):
        raise error
    return b'"content":[{"type":"text","text":%s}],"isError":true' % encode(text)


def as_json(error: Exception) -> "Json":
    if isinstance(error, McpError):
        try:
            data = overlays.json_values.plain(error.data, 16)
        except TypeError as unfit:
            print_exception(unfit)
            data = None
        return present(code=error.code, message=str(error), data=data)
    return {"code": -32603, "message": describe(error)}


def undecoded(peer: "Peer", data: bytes, error: Exception) -> bytes:
    """The reply to a message that could not be read."""
    request_id = None
    heap.drop_ballast()
    if isinstance(error, MemoryError):
        heap.recover()
        error = invalid_request("too large for the free memory")
        request_id = overlays.mishaps.id_in(data[:128], (b'"method"', b'"params"'))
    return reply(peer, request_id, error)


def reply(peer: "Peer", request_id: "Any", error: Exception) -> bytes:
    if isinstance(error, McpError) and error.rejects:
        peer.rejected = error.code
    return b'%s%s,"error":%s}' % (OPENING, encode(request_id), encode(as_json(error)))
