"""Matches URIs against RFC 6570 templates with {name} and {+name}, in one pass."""

from .. import base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

PAGEABLE = True

_parsed: "dict[str, Any]" = {}  # by template: its prefix and its variables


def variables(template: str) -> "list[tuple[str, bool, str]]":
    """For each variable: its name, whether it is {+reserved}, and the text after it."""
    found, pieces = [], template.split("{")[1:]
    for index, piece in enumerate(pieces, 1):
        expression, closed, after = piece.partition("}")
        name = expression[1:] if expression.startswith("+") else expression
        strange = (
            name.replace("_", "a").encode().lower().strip(b"abcdefghijklmnopqrstuvwxyz0123456789")
        )
        if strange or not (closed and name and (after or index == len(pieces))):
            raise ValueError("only {name} and {+name}, with text between them: " + template)
        found.append((name, name != expression, after))
    return found


def match(template: str, uri: str) -> "dict[str, str] | None":
    """The decoded values. Each but the last ends where the text after it first appears."""
    if template not in _parsed:
        _parsed[template] = template.partition("{")[0], variables(template)
    prefix, wanted = _parsed[template]
    if not uri.startswith(prefix):
        return None
    rest, values = uri[len(prefix) :], {}
    for index, (name, reserved, after) in enumerate(wanted, 1):
        if index < len(wanted):
            end = rest.find(after, 1)
        else:
            end = len(rest) - len(after) if rest.endswith(after) else -1
        written, rest = rest[:end], rest[end + len(after) :]
        if end < 1 or (not reserved and ("/" in written or "?" in written or "#" in written)):
            return None
        value = _unquote(written)
        # Handlers put these values in file paths, so none may climb out of its folder.
        if not value or value[0] == "/" or _climbs(value):
            return None
        values[name] = value
    return values


def _climbs(path: str) -> bool:
    return ".." in path and ".." in path.replace("\\", "/").split("/")


def _unquote(text: str) -> "str | None":
    if "%" not in text:
        return None if "\0" in text else text
    first, *rest = text.encode().split(b"%")
    decoded = bytearray(first)
    try:
        for piece in rest:
            decoded.append(bytes.fromhex(piece[:2].decode())[0])
            decoded.extend(piece[2:])
        if max(decoded) > 0x7F:
            base.json_strings.check_utf8(bytes(decoded))
        return decoded.decode() if min(decoded) else None
    except (ValueError, IndexError):
        return None
