"""Session ids that carry their own signed facts, so they cost no RAM and outlive a reboot.

An id is hexadecimal: 8 random bytes, a byte for the version and the client's offers, the client's
name, and 8 bytes of signature. The key is made from the server's name and the client's token, so
a session belongs to the token that began it.
"""

from binascii import hexlify, unhexlify
from hashlib import sha256

from .. import http
from ..core.session import Session
from ..revisions import WITH_SESSIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .head import Head
    from .listener import Listener

PAGEABLE = True


def _signed(listener: "Listener", head: "Head", facts: bytes) -> bytes:
    key = listener.session_keys[head.read_only]
    return hexlify(facts + sha256(key + sha256(key + facts).digest()).digest()[:8])


def announce(listener: "Listener", head: "Head") -> None:
    """Put the session's id in the response."""
    session = head.session
    assert session
    if not head.session_id:
        flags = WITH_SESSIONS.index(session.version or WITH_SESSIONS[0]) << 4
        for offer in session.offers:
            flags |= 1 << Session.kinds.index(offer)
        facts = bytes.fromhex(session.key + "%02x" % flags) + session.client_name.encode()
        head.session_id = _signed(listener, head, facts)
    head.extra += b"MCP-Session-Id: %s\r\n" % head.session_id
    head.text = b""  # the same head again would be another client's


def join(listener: "Listener", head: "Head", session_id: bytes) -> None:
    try:
        facts = unhexlify(session_id)[:-8]
    except ValueError:
        facts = b""
    if (
        len(facts) < 9
        or _signed(listener, head, facts) != session_id
        or facts[:4] in listener.ended
    ):
        raise http.refusals.not_found("The session is unknown or has ended")
    session = head.session = Session(facts[:8].hex())
    session.version = WITH_SESSIONS[facts[8] >> 4 & 3]
    if offered := facts[8] & 15:
        session.offers = [kind for bit, kind in enumerate(Session.kinds) if offered >> bit & 1]
    session.client_name = facts[9:].decode()
    head.session_id = session_id


def revoke(listener: "Listener", session: Session) -> None:
    listener.ended = (listener.ended + bytes.fromhex(session.key[:8]))[-4 * 256 :]
    for connection in listener.connections:
        if connection.head:
            connection.head.text = b""  # so that its session id is checked again
