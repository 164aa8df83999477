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
    return [catalog.parts[0], ("paging", listings, portable, catalog.path), ending]


def pieces(listings: "Any", portable: bool, path: str) -> "Iterator[bytes]":
    for index, listing in enumerate(listings):
        if type(listing) is int:
            with open(path, "rb") as file:  # each time, so an abandoned reply holds none
                file.seek(listing >> 14)
                listing = file.read(listing & 0x3FFF)
        if portable:  # the name comes first
            listing = listing.replace(b".", b"_", listing.count(b".", 0, listing.find(b'",')))
        yield listing if index else listing.lstrip(b",")
