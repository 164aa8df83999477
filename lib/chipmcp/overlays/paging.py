"""Listings that differ from the stored one: cut into pages, or with portable names.

A cursor is the serial number of the last entry sent.
"""

from .. import overlays

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..catalog import Catalog
    from ..hints import Any, Iterator, Parts
    from ..request import Request


def page(request: "Request", catalog: "Catalog") -> "Parts":
    cursor = request.params.get("cursor")
    cursor = "0" if cursor in (None, "") else cursor
    is_number = type(cursor) is str and len(cursor) < 10 and cursor.encode().isdigit()
    if not is_number or int(cursor) > catalog.serial:
        raise overlays.failures.invalid_param(request, "cursor")
    entries, start = catalog.entries, 0
    while start < len(entries) and entries[start].serial <= int(cursor):
        start += 1
    end = start + (request.server.page_size or len(entries))
    ending = b'],"nextCursor":"%d"' % entries[end - 1].serial if end < len(entries) else b"]"
    listings = catalog.parts[1:-1][start:end]
    return [catalog.parts[0], _Listings(listings, catalog.dotted and request.peer.portable), ending]


class _Listings:
    """Made as they are sent, so that the copies are never all in RAM."""

    def __init__(self, listings: "Any", portable: bool) -> None:
        self.listings = listings
        self.portable = portable

    def __iter__(self) -> "Iterator[bytes]":
        for index, listing in enumerate(self.listings):
            if self.portable:  # the name comes first
                listing = listing.replace(b".", b"_", listing.count(b".", 0, listing.find(b'",')))
            yield listing if index else listing.lstrip(b",")
