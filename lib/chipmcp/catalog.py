"""What tools, resources and prompts share: a handler, and a place in a paged listing."""

from .arguments import signature
from .encoding import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Handler, Iterator, Json, Parts, Sequence
    from .request import Request
    from .server import Server


class Entry:
    context = False  # the handler takes the request first
    listing = b""  # its JSON in a listing, after a comma
    dots = 0  # how many dots in the listing belong to a name that has a portable spelling
    serial = 0  # its place in the listing, which removals leave alone

    def __init__(
        self, server: "Server", handler: "Handler", declared: "Any", context: bool
    ) -> None:
        self.handler = handler
        self.signature = signature(declared)
        if context:
            self.context = True
            server.load("context")

    def list_as(self, name: str, fields: "Json") -> None:
        """Serialise the listing once. The descriptions are then needed no more."""
        self.name = name
        self.listing = b',{"name":%s,%s' % (encode(name), encode(fields)[1:])

    def run(self, request: "Request", arguments: "Json") -> "Any":
        """Call the handler. Return the result's members, or a coroutine that will."""
        try:
            checked = self.signature.members(arguments)
            handler = self.handler
            value = handler(request, **checked) if self.context else handler(**checked)
            if hasattr(value, "send"):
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
        raise NotImplementedError

    def fail(self, request: "Request", error: Exception) -> "Any":
        raise error


class Catalog:
    def __init__(self, member: bytes) -> None:
        self.opening = b'"%s":[' % member
        self.entries: "list[Any]" = []
        self.by_key: "dict[str, Any]" = {}
        self.serial = 0

    def add(self, entry: Entry, *keys: str) -> None:
        for key in keys:
            if key in self.by_key:
                raise ValueError("%s collides with %s" % (keys[0], self.by_key[key].name))
        entry.serial = self.serial = self.serial + 1
        self.entries.append(entry)
        for key in keys:
            self.by_key[key] = entry

    def remove(self, key: str) -> None:
        entry = self.by_key[key]
        self.entries.remove(entry)
        self.by_key = {key: other for key, other in self.by_key.items() if other is not entry}

    def find(self, request: "Request", name: str) -> "Any":
        """The entry, with the request's arguments in `request.arguments`."""
        entry = self.by_key.get(name)
        if not entry:
            raise request.invalid("name", "Unknown name: " + name)
        arguments = request.params.get("arguments")
        if arguments is not None:
            if type(arguments) is not dict:
                raise request.invalid("arguments")
            request.arguments = arguments
        return entry

    def list(self, request: "Request") -> "Parts":
        server, entries, ending = request.server, self.entries, b"]"
        cursor = request.params.get("cursor")
        if cursor is not None and cursor != "":
            is_number = type(cursor) is str and len(cursor) < 10 and cursor.encode().isdigit()
            if not is_number or int(cursor) > self.serial:
                raise request.invalid("cursor")
            entries = [entry for entry in entries if entry.serial > int(cursor)]
        page = entries[: server.page_size or len(entries)]
        if len(page) < len(entries):
            ending = b'],"nextCursor":"%d"' % page[-1].serial
        request.cache_ms = server.cache_ms
        return [self.opening, _Page(page, request.peer.portable), ending]


class _Page:
    def __init__(self, entries: "Sequence[Entry]", portable: bool) -> None:
        self.entries = entries
        self.portable = portable

    def __iter__(self) -> "Iterator[bytes]":
        first = True
        for entry in self.entries:
            listing = entry.listing
            if self.portable and entry.dots:
                listing = listing.replace(b".", b"_", entry.dots)
            yield listing[1:] if first else listing
            first = False
