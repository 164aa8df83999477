"""Revision 2026-07-28 mirrors parts of a request in HTTP headers. The two must agree."""

import binascii

from .. import overlays
from ..codec import encode
from ..stateless import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..request import Request
    from ..tools import Tool

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_TASK_METHODS = ("tasks/get", "tasks/update", "tasks/cancel")


def check_request(request: "Request") -> None:
    method = request.method
    _check(request, b"mcp-protocol-version", VERSION)
    _check(request, b"mcp-method", method)
    name = request.params.get("taskId" if method in _TASK_METHODS else _NAMED_BY.get(method, ""))
    if type(name) is str:
        _check(request, b"mcp-name", name)


def check_arguments(request: "Request", tool: "Tool") -> None:
    for header, path in tool.mirrored:
        value: "Any" = request.params.get("arguments")
        for name in path:
            value = value.get(name) if type(value) is dict else None
        _check(request, header, value)


def _check(request: "Request", header: bytes, value: "Any") -> None:
    sent = (request.peer.headers or {}).get(header)
    expected = value.encode() if type(value) is str else encode(value)
    if sent is None or value is None:
        agrees = sent is value
    elif sent.startswith(b"=?base64?") and sent.endswith(b"?="):
        agrees = sent[9:-2] == binascii.b2a_base64(expected, newline=False)
    else:
        agrees = max(sent + b" ") < 127 and (
            sent == expected or (type(value) is int and sent == expected + b".0")
        )
    if not agrees:
        message = "Header %s is missing or differs from the body" % header.decode()
        raise overlays.failures.rejection(-32020, message)
