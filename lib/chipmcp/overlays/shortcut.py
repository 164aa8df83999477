"""Decodes the usual request without parsing again what every request repeats.

Each JSON string costs MicroPython a search of all its names, and most strings of a request are in
its envelope and its `_meta`. Whatever is not recognised here is decoded whole, to the same effect.
What it remembers may be dropped with it.
"""

import re
from builtins import int, len

from ..codec import LONG, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

# The envelope as the Python SDK and most programs write it, and as the TypeScript SDK does.
_ID_FIRST = re.compile(
    rb'{"jsonrpc": ?"2\.0", ?"id": ?(0|[1-9]\d?\d?\d?\d?\d?\d?), ?'
    rb'"method": ?"([a-z/]*?)", ?"params":'
)
_ID_LAST = re.compile(rb'{"method":"([a-z/]*?)","params":')
_ENDING = re.compile(rb',"jsonrpc":"2\.0","id":(0|[1-9]\d?\d?\d?\d?\d?\d?)}')

_CALL = re.compile(rb' ?{"name": ?"([-.\w]*?)", ?"arguments":')
_names: "dict[bytes, str]" = {}  # of the latest methods and tools
_meta: "tuple[bytes, Any]" = b"{}", {}  # the latest, as text and decoded; nothing may change it


def open_request(data: bytes, nesting: int) -> "tuple[int, str, Any] | None":
    """A request's id, method and params, or None if it has to be decoded whole."""
    try:
        if len(data) > LONG or data[-1] != 0x7D:  # copying a long one would cost more heap
            return None
        if opening := _ID_FIRST.match(data):
            end, request_id, method = -1, opening.group(1), opening.group(2)
        else:
            opening, end = _ID_LAST.match(data), data.rfind(b',"jsonrpc"')
            ending = opening and _ENDING.match(data[end:])
            if not (opening and ending and ending.group(0) == data[end:]):
                return None
            request_id, method = ending.group(1), opening.group(1)
        text, meta = data[data.find(b'"params":') + 9 : end], None
        start = text.find(b'"_meta":{') + 8 if len(text) > 60 else 0
        if start > 8:
            text, meta = _without_meta(text, start, nesting)
        if (call := _CALL.match(text)) and text[-1] == 0x7D:
            arguments = decode(text[text.find(b'"arguments":') + 12 : -1], nesting - 2)
            params = {
                "name": _names.get(name := call.group(1)) or _name(name),
                "arguments": arguments,
            }
        else:
            params = {} if text == b"{}" else decode(text, nesting - 1)
        if meta is not None:
            if "_meta" in params:
                return None
            params["_meta"] = meta
        return (
            None
            if params is None
            else (int(request_id), _names.get(method) or _name(method), params)
        )
    except Exception:
        return None


def _name(text: bytes) -> str:
    if len(_names) > 7 or len(text) > 64:
        _names.clear()
    name = _names[text] = text.decode()
    return name


def _without_meta(text: bytes, start: int, nesting: int) -> "tuple[bytes, Any]":
    """Take `_meta` out of the params, where it is their first member or their last."""
    global _meta
    if not text.startswith(_meta[0], start):
        end = start
        while end == start or text.count(b"{", start, end) > text.count(b"}", start, end):
            end = text.index(b"}", end) + 1
        _meta = text[start:end], decode(text[start:end], nesting - 2)
    before, after = text[: start - 8], text[start + len(_meta[0]) :]
    if before == b"{" and (after == b"}" or after.startswith(b',"')):
        return before + after[after != b"}" :], _meta[1]
    if after == b"}" and before.endswith(b",") and b'"' in before:
        return before[:-1] + after, _meta[1]
    return text, None
