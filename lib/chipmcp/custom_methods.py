"""JSON-RPC methods of a program's own."""

from .errors import INVALID_REQUEST, McpError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Decorator, Handler, Json
    from .request import Request
    from .server import Server


def install(server: "Server") -> None:
    server.load("context")


def adding(server: "Server", name: str) -> "Decorator":
    if name in server.methods or any(name in methods for methods in server.era_methods):
        raise ValueError("there already is a method " + name)

    def add(handler: "Handler") -> "Handler":
        def call(request: "Request") -> "Any":
            if request.peer.read_only:
                raise McpError(INVALID_REQUEST, "This token is read-only.")
            value = handler(request, request.params)
            return _later(value) if hasattr(value, "send") else _result(value)

        server.methods[name] = call
        return handler

    return add


async def _later(running: "Any") -> "Json":
    return _result(await running)


def _result(value: "Any") -> "Json":
    if value is not None and not isinstance(value, dict):
        raise TypeError("a method must return a dict")
    return value or {}
