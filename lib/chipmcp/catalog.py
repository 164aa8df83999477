"""What tools, resources and prompts share: a handler, and a place in a paged listing."""

from . import overlays
from .arguments import members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Handler, Iterator, Json, Parts, Signature
    from .request import Request


class Entry:
    name: str  # of a tool or prompt, or the URI of a resource
    handler: "Handler"
    signature: "Signature"
    listing: bytes  # its JSON in a listing, after a comma
    serial: int  # its place in the listing, which removals leave alone
    kind: str  # the overlay that makes its results
    details: "Any"  # for that overlay
    context = False  # the handler takes the request first
    dots = 0  # in a name that has a portable spelling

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

    def __init__(self, opening: bytes) -> None:
        self.opening = opening
        self.entries: "list[Any]" = []
        self.by_name: "dict[str, Any]" = {}

    def find(self, request: "Request") -> "tuple[Any, Json]":
        """The entry that a request names, and its arguments."""
        entry, arguments = self.by_name.get(request.need("name")), request.params.get("arguments")
        if not entry:
            raise overlays.failures.unknown_name(request)
        return entry, {} if arguments is None else request.need("arguments", dict)

    def list(self, request: "Request") -> "Parts":
        server, entries, ending = request.server, self.entries, b"]"
        if server.page_size or request.params.get("cursor") is not None:
            entries, ending = overlays.paging.page(request, self)
        request.cache_ms = server.cache_ms
        return [self.opening, Page(entries[:], request.peer.portable), ending]


class Page:
    def __init__(self, entries: "list[Entry]", portable: bool) -> None:
        self.entries = entries
        self.portable = portable

    def __iter__(self) -> "Iterator[bytes]":
        first = True
        for entry in self.entries:
            listing = entry.listing
            if entry.dots and self.portable:
                listing = listing.replace(b".", b"_", entry.dots)
            yield listing[1:] if first else listing
            first = False
