"""Cuts a listing into pages. A cursor is the serial number of the last entry sent."""

from .. import overlays

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..catalog import Catalog, Entry
    from ..request import Request


def page(request: "Request", catalog: "Catalog") -> "tuple[list[Entry], bytes]":
    """The page's entries, and the JSON that follows them."""
    cursor = request.params.get("cursor")
    cursor = "0" if cursor in (None, "") else cursor
    is_number = type(cursor) is str and len(cursor) < 10 and cursor.encode().isdigit()
    if not is_number or int(cursor) > catalog.serial:
        raise overlays.failures.invalid_param(request, "cursor")
    rest = [entry for entry in catalog.entries if entry.serial > int(cursor)]
    entries = rest[: request.server.page_size or len(rest)]
    return entries, b"]" if len(entries) == len(rest) else b'],"nextCursor":"%d"' % entries[
        -1
    ].serial
