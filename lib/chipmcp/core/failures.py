"""Builds errors, and the replies that carry them."""

import json

from .. import base
from ..base.codec import encode, present
from ..base.errors import Invalid, McpError, Rejection, ToolError, invalid_request
from ..base.port import print_exception
from .request import OPENING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Json, RequestId
    from .request import Peer, Request

PAGEABLE = True


def invalid_param(request: "Request", name: str, message: str = "") -> McpError:
    expected = "params." + name if name else "params"
    data = {"method": request.method[:100], "expected": expected}
    return McpError(-32602, message[:200] or "Missing or invalid " + expected, data)


def malformed(message: "Json") -> Rejection:
    if message.get("jsonrpc") != "2.0":
        return invalid_request('a message must be an object with jsonrpc "2.0"')
    if type(message.get("method")) is not str:
        return invalid_request("method must be a string")
    return invalid_request("id must be a string or a number")


def over_limit(request: "Request", name: str, value: int) -> McpError:
    return _turned_away(request, name, "The limit on %s (%d) is reached." % (name, value))


def out_of_memory(request: "Request") -> McpError:
    return _turned_away(request, "memory", "There is not enough free memory.")


def _turned_away(request: "Request", name: str, message: str) -> McpError:
    request.report(message)
    return McpError(-32603, message + " Nothing ran. Try again later.", {"limit": name})


def describe(error: Exception, what: str = "argument") -> str:
    """What a client may know of an error. The rest of a crash goes to the console."""
    if isinstance(error, Invalid):
        return "Invalid %s: %s %s" % (what, error.path.lstrip(".") or "it", error)
    if isinstance(error, (McpError, ToolError)):
        return str(error)
    print_exception(error)
    if isinstance(error, MemoryError):
        return "The device ran out of memory while it handled the call, so it may have acted."
    return "Internal error (%s). The device's console has the details." % type(error).__name__


def as_json(error: Exception) -> "Json":
    if not isinstance(error, McpError):
        return {"code": -32603, "message": describe(error)}
    try:
        data = base.json_values.plain(error.data, 16)
    except TypeError as unfit:
        print_exception(unfit)
        data = None
    return present(code=error.code, message=str(error), data=data)


def reply(peer: "Peer", request_id: "RequestId", error: Exception) -> bytes:
    if isinstance(error, Rejection):
        peer.rejected = error.code
    return b'%s%s,"error":%s}' % (OPENING, encode(request_id), encode(as_json(error)))


def id_in(data: bytes, error: "Exception | None" = None) -> "RequestId":
    """The id of an undecoded message, if it comes first. Its sender then need not wait."""
    if isinstance(error, McpError) and error.code == -32700:  # JSON-RPC wants null for that
        return None
    for member in b'"method"', b'"params"', b'"result"', b'"error"':
        if (end := data.find(member, 0, 128)) > 0:
            try:
                found = json.loads(data[:end].rstrip(b", ") + b"}").get("id")
            except (ValueError, AttributeError):
                continue
            if type(found) is int or (type(found) is str and max(found + " ") < "\x7f"):
                return found
    return None
