"""Errors for the messages that a channel could not carry whole."""

import json

from .. import overlays
from ..codec import as_parts
from ..errors import McpError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Message
    from ..request import Peer


def id_in(start: bytes, members: "tuple[bytes, ...]") -> "int | str | None":
    """A message's id, if it comes ahead of one of these members. Its sender then need not wait."""
    for member in members:
        if (end := start.find(member)) > 0:
            try:
                found = json.loads(start[:end].rstrip(b", ") + b"}").get("id")
            except (ValueError, AttributeError):
                continue
            if type(found) is int or (type(found) is str and max(found + " ") < "\x7f"):
                return found
    return None


def refusal(peer: "Peer", reason: str, start: bytes) -> bytes:
    error = McpError(-32600, reason, {"reason": reason})
    return overlays.failures.reply(peer, id_in(start, (b'"method"', b'"params"')), error)


def failure(peer: "Peer", reply: "Message", error: Exception) -> bytes:
    start = b"".join(part[:128] for part in as_parts(reply)[:3] if isinstance(part, bytes))
    return overlays.failures.reply(peer, id_in(start, (b'"result"',)), error)
