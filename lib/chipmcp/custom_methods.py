"""JSON-RPC methods of a program's own."""

import json

from .codec import encode
from .errors import McpError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Handler, Json
    from .request import Request
    from .server import Server


def add_method(server: "Server", name: str, handler: "Handler") -> None:
    def call(request: "Request") -> "Any":
        if request.peer.read_only:
            raise McpError(-32600, "This token is read-only.")
        if "_meta" in request.params:  # other requests share it, and a handler might edit it
            request.params["_meta"] = json.loads(encode(request.params["_meta"]))
        value = handler(request, request.params)
        return _later(value) if hasattr(value, "send") else _result(value)

    if name in server.methods:
        raise ValueError("there already is a method " + name)
    server.methods[name] = call


async def _later(running: "Any") -> "Json":
    return _result(await running)


def _result(value: "Any") -> "Json":
    if value is not None and not isinstance(value, dict):
        raise TypeError("a method must return a dict")
    return value or {}
