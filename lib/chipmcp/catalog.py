"""What tools, resources and prompts share: a handler, and a place in a paged listing."""

from builtins import dict, str, type

from . import overlays
from .arguments import members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Handler, Json, Parts
    from .request import Request


class Entry:
    name: str  # of a tool or prompt, or the URI of a resource
    handler: "Handler"
    signature: "Any"  # declarations, or a tool's raw JSON Schema
    serial: int  # its place in the listing, which removals leave alone
    kind: str  # the overlay that makes its results
    details: "Any"  # for that overlay
    context = False  # the handler takes the request first

    def run(self, request: "Request", arguments: "Json") -> "Any":
        """Call the handler. Return the result's members, or a coroutine that will."""
        try:
            checked = members(self.signature, arguments)
            handler = self.handler
            value = handler(request, **checked) if self.context else handler(**checked)
            if type(value) is not str and hasattr(value, "send"):
                return self._await(request, value)
            return self.succeed(request, value)
        except Exception as error:
            return self.fail(request, error)

    async def _await(self, request: "Request", running: "Any") -> "Any":
        try:
            return self.succeed(request, await running)
        except Exception as error:
            return self.fail(request, error)

    def succeed(self, request: "Request", value: "Any") -> "Any":
        return getattr(overlays, self.kind).succeed(request, self, value)

    def fail(self, request: "Request", error: Exception) -> "Any":
        return getattr(overlays, self.kind).fail(request, self, error)


class Catalog:
    serial = 0
    path = ""  # of the file that holds the listings, once the server is compact
    dotted = False  # some names have a portable spelling

    def __init__(self, opening: bytes) -> None:
        self.parts: "Parts" = [opening, b"]"]  # the whole listing; replaced rather than changed
        self.entries: "list[Any]" = []
        self.by_name: "dict[str, Any]" = {}

    def find(self, request: "Request") -> "tuple[Any, Json]":
        """The entry that a request names, and its arguments."""
        name, arguments = request.params.get("name"), request.params.get("arguments")
        if type(name) is not str or name not in self.by_name:
            raise overlays.failures.unknown_name(request)
        if type(arguments) is not dict:
            arguments = {} if arguments is None else request.need("arguments", dict)
        return self.by_name[name], arguments

    def list(self, request: "Request") -> "Parts":
        request.cache_ms = request.server.cache_ms
        special = self.path or request.server.page_size or (self.dotted and request.peer.portable)
        if special or request.params.get("cursor") is not None:
            return overlays.paging.page(request, self)
        return self.parts
