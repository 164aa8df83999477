"""Matches URIs against RFC 6570 templates with {name} and {+name}, in one pass."""

from .decoding import utf8


class UriTemplate:
    def __init__(self, template: str) -> None:
        self.prefix, *rest = template.split("{")
        self.variables: "list[tuple[str, bool, str]]" = []  # name, is reserved, the text after it
        for index, piece in enumerate(rest, 1):
            expression, closed, after = piece.partition("}")
            name = expression[1:] if expression.startswith("+") else expression
            plain = all(each == "_" or each.isalpha() or each.isdigit() for each in name)
            if not (closed and name and plain and (after or index == len(rest))):
                raise ValueError("only {name} and {+name}, with text between them: " + template)
            self.variables.append((name, name != expression, after))

    def match(self, uri: str) -> "dict[str, str] | None":
        """The decoded values. Each but the last ends where the text after it first appears."""
        if not uri.startswith(self.prefix):
            return None
        rest, values = uri[len(self.prefix) :], {}
        for index, (name, reserved, after) in enumerate(self.variables, 1):
            if index < len(self.variables):
                end = rest.find(after, 1)
            else:
                end = len(rest) - len(after) if rest.endswith(after) else -1
            written, rest = rest[:end], rest[end + len(after) :]
            if end < 1 or (not reserved and any(mark in written for mark in "/?#")):
                return None
            value = _unquote(written)
            # Handlers put these values in file paths, so none may climb out of its folder.
            if not value or value[0] == "/" or ".." in value.replace("\\", "/").split("/"):
                return None
            values[name] = value
        return values


def _unquote(text: str) -> "str | None":
    first, *rest = text.encode().split(b"%")
    decoded = bytearray(first)
    try:
        for piece in rest:
            decoded.append(bytes.fromhex(piece[:2].decode())[0])
            decoded.extend(piece[2:])
        return None if b"\0" in decoded else utf8(bytes(decoded))
    except (ValueError, IndexError):
        return None
