"""Decodes a long message, taking its long strings a slice at a time.

Taken whole, a string needs three blocks of its own size. A heap that has been in use has the bytes,
but not the blocks. The message is bytes, or a Collector's Pieces.
"""

import gc
import json
import os

from .. import overlays
from ..codec import blocks, encode
from ..port import free_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

_SLICE = 256


def decode(message: "Any", nesting: int) -> "Any":
    """Parse JSON with a random mark in place of each long string, or raise ValueError."""
    kept, texts, data, slices = [], {}, b"", None
    for block in blocks([message], _SLICE):
        data += block
        view = data.replace(b"\\\\", b"__").replace(b'\\"', b"\\_")  # its quotes all delimit
        if slices is not None:
            end = view.find(b'"')
            stop = _boundary(view) if end < 0 else end
            quoted = overlays.json_shapes.checked(b'"%s"' % data[:stop], 1)
            data, view = data[stop + (end >= 0) :], view[stop + 1 :]
            if free_memory() < 100_000:
                gc.collect()  # so that the slices go in small holes, and spare the large one
            slices.append(json.loads(quoted))
            if end < 0:
                continue
            mark = os.urandom(12).hex()
            kept.append(encode(mark))
            texts[mark], slices = slices, None
        opening = view.rfind(b'"') if view.count(b'"') % 2 else len(view)
        kept.append(data[:opening])
        data = data[opening:]
        if len(data) > _SLICE:
            data, slices = data[1:], []
    if data or slices is not None:
        raise ValueError
    data, kept = b"".join(kept), None
    value = json.loads(overlays.json_shapes.checked(data, nesting))
    for mark in texts:
        texts[mark] = _joined(texts[mark])
    return _restored(value, texts) if texts else value


def _boundary(view: bytes) -> int:
    """Where a slice can end: outside any escape, surrogate pair or character."""
    stop = len(view)
    if (escape := view.find(b"\\", max(0, stop - 12))) >= 0:
        halves = rb"\ud8", rb"\ud9", rb"\uda", rb"\udb"
        return escape - 6 * (escape > 5 and view[escape - 6 : escape - 2].lower() in halves)
    for start in range(stop - 1, max(0, stop - 5), -1):
        if view[start] >= 0xC0:
            return start
    return stop


def _joined(slices: "list[str]") -> str:
    try:
        return "".join(slices)
    except MemoryError:
        overlays.release()
        for index in range(len(slices)):  # each moves down into a hole that an overlay has left
            gc.collect()
            slices[index] = "".join((slices[index], ""))
        return "".join(slices)


def _restored(value: "Any", texts: "dict[str, str]") -> "Any":
    if type(value) is list:
        return [_restored(each, texts) for each in value]
    if type(value) is dict:
        return {texts.get(key, key): _restored(value[key], texts) for key in value}
    return texts.get(value, value) if type(value) is str else value
