"""The listing of a catalog, from the JSON that each entry was given when it was registered.

A cursor is the serial number of the last entry sent.
"""

from .. import core, revisions
from ..base.codec import BLOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.catalog import Catalog
    from ..core.request import Request
    from ..hints import Any, Iterator, Parts

PAGEABLE = True


def page(request: "Request", catalog: "Catalog") -> "Parts":
    server, peer, entries, ending = request.server, request.peer, catalog.entries, b"]"
    revisions.allow_caching(request, server.cache_ms)
    if (cursor := request.params.get("cursor")) not in (None, ""):
        is_number = type(cursor) is str and len(cursor) < 10 and cursor.encode().isdigit()
        if not is_number or int(cursor) > catalog.serial:
            raise core.failures.invalid_param(request, "cursor")
        entries = [entry for entry in entries if _serial(entry) > int(cursor)]
    if peer.read_only:
        entries = [entry for entry in entries if _is_read_only(catalog, entry)]
    if server.page_size and len(entries) > server.page_size:
        entries = entries[: server.page_size]
        ending = b'],"nextCursor":"%d"' % _serial(entries[-1])
    listings: "list[Any]" = [entry if type(entry) is int else entry.listing for entry in entries]
    opening, portable = b'"%s":[' % catalog.kind, catalog.dotted and peer.portable
    is_on_flash = catalog.file or catalog.shelves
    # With an outbox, as in a batch, it may wait beside others, so it is not copied.
    if is_on_flash or portable or request.outbox or sum(map(len, listings)) > 2 * BLOCK:
        return [opening, (_pieces, listings, catalog, portable), ending]
    return [opening, b",".join(listings), ending]


def _serial(entry: "Any") -> int:
    return entry if type(entry) is int else entry.serial


def _is_read_only(catalog: "Catalog", entry: "Any") -> bool:
    return catalog.row(entry)[4] if type(entry) is int else entry.read_only


def _pieces(listings: "list[Any]", catalog: "Catalog", portable: bool) -> "Iterator[bytes]":
    for index, listing in enumerate(listings):
        if index:
            yield b","
        is_first = True
        for piece in (listing,) if type(listing) is bytes else _read(catalog, listing):
            if portable and is_first:  # the name comes first
                end = piece.find(b'",')
                yield piece[:end].replace(b".", b"_")
                piece = piece[end:]
            is_first = False
            yield piece


def _read(catalog: "Catalog", listing: "Any") -> "Iterator[bytes]":
    if type(listing) is int:
        shelf, start, size, _, _ = catalog.row(listing)
        file, end = shelf[0], start + size
    else:
        file, (start, end) = catalog.file, listing
    for position in range(start, end, BLOCK // 2):
        file.seek(position)  # each time, since other replies read it too
        yield file.read(min(BLOCK // 2, end - position))
