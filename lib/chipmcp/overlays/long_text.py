"""Decodes a long message, taking its long strings a slice at a time.

Taken whole, a string needs three blocks of its own size. A heap that has been in use has the bytes,
but not the blocks. The message is bytes, or a Collector's Pieces.
"""

import gc
import json
import os

from .. import heap, overlays
from ..codec import PLAIN_STRING, blocks, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

_SLICE = 256


def decode(message: "Any", nesting: int, batch: int = 1 << 29) -> "Any":
    """Parse JSON, or raise ValueError."""
    try:
        roomy = heap.room > heap.ROOMY
        if roomy:  # text that needs no escapes is then cheaper to take whole
            message = b"".join(blocks([message], 1 << 20))
            skeleton = PLAIN_STRING.sub(b'""', message)
            if len(skeleton) < 4 * _SLICE and b"\\" not in skeleton and max(skeleton) < 0x7F:
                overlays.json_shapes.checked(skeleton, nesting)
                return json.loads(message)
        kept, texts = _sliced(message, nesting, batch, roomy)
    finally:
        heap.drop_ballast()
    for mark in texts:
        texts[mark] = _joined(texts[mark])
    data, kept = b"".join(kept), None
    if texts and not roomy:
        gc.collect()  # or what the handler keeps would land above the slices, in the largest gap
    value = _surely(_parsed, data, nesting)
    return _restored(value, texts) if texts else value


def _sliced(message: "Any", nesting: int, batch: int, roomy: bool) -> "tuple[Any, Any]":
    """The JSON with a random mark in place of each long string, and each mark's slices."""
    kept, texts, data, slices, counts = [], {}, b"", None, [0, 0]
    if heap.ballast:
        heap.measure(len(message))
    # Collecting at each step is slow, but packs what is kept into the smallest space.
    tight = not roomy and len(message) > (12_000 if heap.ballast else 4096)
    for block in blocks([message], _SLICE * 4 if roomy else _SLICE):
        data += block
        view = data.replace(b"\\\\", b"__").replace(b'\\"', b"\\_")  # its quotes all delimit
        if slices is not None:
            end = view.find(b'"')
            stop = _boundary(view) if end < 0 else end
            if tight:
                gc.collect()
            slices.append(_surely(overlays.json_strings.text, data[:stop]))
            data, view = data[stop + (end >= 0) :], view[stop + 1 :]
            if end < 0:
                continue
            mark = os.urandom(12).hex()
            kept.append(encode(mark))
            texts[mark], slices = slices, None
        opening = view.rfind(b'"') if view.count(b'"') % 2 else len(view)
        _count(b'"'.join(view[:opening].split(b'"')[::2]), counts, nesting, batch)
        if tight:
            gc.collect()
        kept.append(data[:opening])
        data = data[opening:]
        if len(data) > _SLICE:
            data, slices = data[1:], []
    if data or slices is not None:
        raise ValueError
    return kept, texts


def _surely(function: "Any", *arguments: "Any") -> "Any":
    """The pieces that have been read are gone, so the message cannot start again."""
    try:
        return function(*arguments)
    except MemoryError:
        return heap.insist(function, *arguments)


def _parsed(data: bytes, nesting: int) -> "Any":
    return json.loads(overlays.json_shapes.checked(data, nesting))


def _count(outside: bytes, counts: "list[int]", nesting: int, batch: int) -> None:
    """Refuse what is far past a limit as it goes by, since taking it whole could fill the heap."""
    depth, commas = counts  # the second is above 0 only in a batch
    if outside.isdigit():
        overlays.json_shapes.checked(b"1" * len(outside), nesting)  # which words the refusal
    opened = depth + outside.count(b"[") + outside.count(b"{")
    if depth and not commas and opened <= nesting:
        counts[0] = opened - outside.count(b"]") - outside.count(b"}")
        return
    for byte in outside:
        if byte | 0x20 == 0x7B:  # [ or {
            commas += byte == 0x5B and not depth
            depth += 1
            if depth > nesting:
                overlays.json_shapes.checked(b"[" * depth, nesting)
        elif byte | 0x20 == 0x7D:
            depth -= 1
        elif byte == 0x2C and commas and depth == 1:
            commas += 1
            if commas > batch:
                raise overlays.failures.invalid_request("a batch holds 1 to %d" % batch)
    counts[:] = depth, commas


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
        heap.drop_all()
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
