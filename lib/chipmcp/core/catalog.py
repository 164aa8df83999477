"""What tools, resources and prompts share: a handler, and a place in a listing."""

import struct

from .. import core
from ..base import memory
from ..base.codec import copied
from .declaration import members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Json, Message, Pending, Signature
    from .request import Request

    # An open file, the names of the entries in it, and those handlers that it cannot name.
    Shelf = list[Any]

SHELF_ROW = "<IHHB"
_SHELF = "chipmcp.features.shelf"


class Entry:
    name: str  # of a tool or prompt, or the URI of a resource
    # A function. For a pageable one: its package, its module's name, its own, and first arguments.
    handler: "Any"
    signature: "Signature"
    serial: int  # its place in the listing, which removals leave alone
    listing: "bytes | tuple[int, int]"  # its JSON, or that text's start and end in the file
    context = False  # the handler takes a context first
    read_only = True
    feature: str  # the module that makes a result of what the handler returns or raises
    details: "Any"  # for that module

    def __eq__(self, other: object) -> bool:
        """A tool that is fetched from its shelf twice is two objects."""
        return isinstance(other, Entry) and other.serial == self.serial

    def run(
        self, request: "Request", arguments: "Json", checked: bool = False
    ) -> "Message | Pending":
        """Call the handler. Return the result's members, or a coroutine that will."""
        try:
            if not checked:
                arguments = members(self.signature, arguments, not self.read_only)
            if memory.is_short:
                memory.next_step()
            handler, first = self.handler, ()
            if type(handler) is tuple:
                handler, first = getattr(getattr(handler[0], handler[1]), handler[2]), handler[3:]
            if self.context:
                # A retry is compared with the request, so the handler gets a copy to change.
                value = handler(request.server.context(request), *first, **copied(arguments))
            else:
                value = handler(*first, **arguments)
            del handler  # so that its module can make room for those that write the result
            if value is not True and type(value) is not str and hasattr(value, "send"):
                pending = self._wait(request, value)
                return request.server.with_context(pending) if self.context else pending
            if memory.is_short:
                memory.next_step()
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
    shelves: "tuple[Shelf, ...]" = ()  # entries that are kept on flash: see `features.shelf`
    ready = ""  # the key of the one shelved tool that is in `by_name`

    def __init__(self, kind: bytes) -> None:
        self.kind = kind  # names the listing's array
        self.entries: "list[Any]" = []  # of a shelved one, only its serial number
        self.by_name: "dict[str, Any]" = {}

    def key_of(self, name: str) -> str:
        """A tool answers to its name, and to that with `_` for `.`."""
        return name.replace(".", "_") if self.dotted else name

    def get(self, name: str) -> "Any":
        """The entry of that name, or something false."""
        key = self.key_of(name)
        return self.by_name.get(key) or (self.shelves and memory.load(_SHELF).take(self, key))

    def fetched(self, entry: "Any") -> "Any":
        """An item of `entries`, as an object."""
        return memory.load(_SHELF).fetch(self, entry) if type(entry) is int else entry

    def row(self, serial: int) -> "tuple[Any, ...]":
        """An entry's shelf, where it starts, the sizes of its two parts, and if it is read-only."""
        shelf = self.shelves[0]  # one that was made beforehand, and then the server's own
        if serial >= shelf[1].count(b"\n"):
            shelf = self.shelves[1]
        file, size = shelf[0], struct.calcsize(SHELF_ROW)
        file.seek(2 + len(shelf[1]) + (serial - 1) * size)
        return (shelf,) + struct.unpack(SHELF_ROW, file.read(size))

    def find(self, request: "Request") -> "tuple[Any, Json]":
        """The entry that a request names, and its arguments."""
        name, arguments = request.params.get("name"), request.params.get("arguments")
        entry = type(name) is str and (self.by_name.get(name) or self.get(name))
        if not entry:
            message = "Unknown name: " + request.need("name")
            raise core.failures.invalid_param(request, "name", message)
        if type(arguments) is not dict:
            arguments = {} if arguments in (None, []) else request.need("arguments", dict)
        return entry, arguments
