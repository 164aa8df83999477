"""What tools, resources and prompts share: a handler, and a place in a listing."""

from .. import core
from ..base import memory
from ..base.codec import copied
from .declaration import members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Json, Message, Pending, Signature
    from .request import Request


class Entry:
    name: str  # of a tool or prompt, or the URI of a resource
    handler: "Any"  # a function; for a pageable one, its package, its module's name and its own
    signature: "Signature"
    serial: int  # its place in the listing, which removals leave alone
    listing: "bytes | tuple[int, int]"  # its JSON, or that text's start and end in the file
    context = False  # the handler takes a context first
    read_only = True
    feature: str  # the module that makes a result of what the handler returns or raises
    details: "Any"  # for that module

    def run(
        self, request: "Request", arguments: "Json", checked: bool = False
    ) -> "Message | Pending":
        """Call the handler. Return the result's members, or a coroutine that will."""
        try:
            if not checked:
                arguments = members(self.signature, arguments, not self.read_only)
            handler = self.handler
            if type(handler) is tuple:
                handler = getattr(getattr(handler[0], handler[1]), handler[2])
            if self.context:
                # A retry is compared with the request, so the handler gets a copy to change.
                value = handler(request.server.context(request), **copied(arguments))
            else:
                value = handler(**arguments)
            if value is not True and type(value) is not str and hasattr(value, "send"):
                pending = self._wait(request, value)
                return request.server.with_context(pending) if self.context else pending
            return self.succeed(request, value)
        except Exception as error:
            return self.fail(request, error)

    async def _wait(self, request: "Request", pending: "Pending") -> "Message":
        try:
            return self.succeed(request, await pending)
        except Exception as error:
            return self.fail(request, error)

    def succeed(self, request: "Request", value: "Any") -> "Message":
        return memory.load(self.feature).succeed(request, self, value)

    def fail(self, request: "Request", error: Exception) -> "Message":
        return memory.load(self.feature).fail(request, error)


class Catalog:
    serial = 0
    file: "Any" = None  # holds the listings, once the server is compact
    dotted = False  # some names have a portable spelling

    def __init__(self, kind: bytes) -> None:
        self.kind = kind  # names the listing's array
        self.entries: "list[Any]" = []
        self.by_name: "dict[str, Any]" = {}

    def key_of(self, name: str) -> str:
        """A tool answers to its name, and to that with `_` for `.`."""
        return name.replace(".", "_") if self.dotted else name

    def fetched(self, entry: "Any") -> "Any":
        return entry

    def find(self, request: "Request") -> "tuple[Any, Json]":
        """The entry that a request names, and its arguments."""
        name, arguments = request.params.get("name"), request.params.get("arguments")
        entry = type(name) is str and (
            self.by_name.get(name) or self.by_name.get(self.key_of(name))
        )
        if not entry:
            message = "Unknown name: " + request.need("name")
            raise core.failures.invalid_param(request, "name", message)
        if type(arguments) is not dict:
            arguments = {} if arguments in (None, []) else request.need("arguments", dict)
        return entry, arguments
