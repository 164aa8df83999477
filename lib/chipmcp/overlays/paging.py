"""Listings that differ from the stored one: in pages, with portable names, or in a file.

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
    portable = catalog.dotted and request.peer.portable
    return [catalog.parts[0], _Listings(listings, portable, catalog.path), ending]


class _Listings:
    """Made as they are sent, so that the copies are never all in RAM."""

    def __init__(self, listings: "Any", portable: bool, path: str) -> None:
        self.path = path
        self.listings = listings
        self.portable = portable

    def __iter__(self) -> "Iterator[bytes]":
        for index, listing in enumerate(self.listings):
            if type(listing) is int:
                with open(self.path, "rb") as file:  # each time, so an abandoned reply holds none
                    file.seek(listing >> 14)
                    listing = file.read(listing & 0x3FFF)
            if self.portable:  # the name comes first
                listing = listing.replace(b".", b"_", listing.count(b".", 0, listing.find(b'",')))
            yield listing if index else listing.lstrip(b",")
