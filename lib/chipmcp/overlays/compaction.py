"""Moves the listings from the heap to a file. A number then stands for each: its place and size."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..server import Server


def compact(server: "Server", path: str) -> None:
    catalogs = [server.catalogs[kind] for kind in sorted(server.catalogs)]
    listings: "list[Any]" = [part for catalog in catalogs for part in catalog.parts[1:-1]]
    if any(catalog.path for catalog in catalogs):
        raise ValueError("the server is compact already")
    if any(len(listing) >> 14 for listing in listings):
        raise ValueError("a listing of 16 KB or more cannot be moved")
    if not _holds(path, listings):  # which spares the flash at every boot but the first
        with open(path, "wb") as file:
            for listing in listings:
                file.write(listing)
    position, copies = 0, {}
    for catalog in catalogs:
        parts: "Any" = catalog.parts[:]
        for index, entry in enumerate(catalog.entries, 1):
            parts[index], position = (
                position << 14 | len(parts[index]),
                position + len(parts[index]),
            )
            entry.signature = _undescribed(entry.signature, copies)
            if getattr(entry, "output", None):
                entry.output = _undescribed(entry.output, copies)
        catalog.parts, catalog.path = parts, path


def _holds(path: str, listings: "list[bytes]") -> bool:
    try:
        with open(path, "rb") as file:
            return all(file.read(len(listing)) == listing for listing in listings)
    except OSError:
        return False


def _undescribed(signature: "Any", copies: "dict[Any, Any]") -> "Any":
    """The declarations without their descriptions. Those that were shared stay so."""
    if isinstance(signature, dict):
        return signature
    for argument in signature:
        if argument not in copies:
            copy = copies[argument] = type(argument)(argument.name)
            for name, value in argument.__dict__.items():
                if name != "description":
                    setattr(
                        copy, name, _undescribed(value, copies) if name == "children" else value
                    )
    shorn = tuple(copies[argument] for argument in signature)
    return copies.setdefault(shorn, shorn)
