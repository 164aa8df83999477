"""Session ids that carry their own signed facts, so they cost no RAM and outlive a reboot.

An id is hexadecimal: 8 random bytes, a byte for the version and the client's offers, the client's
name, and 8 bytes of signature. The key is made from the token and the server's name.
"""

from hashlib import sha256

from .. import overlays
from ..sessions import Session
from ..stateless import HANDSHAKE_VERSIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..http.head import Head
    from ..http.listener import Listener

_OFFERS = ("elicitation", "sampling", "roots")
_ENDED_BYTES = 1024  # four for each session


def _signed(listener: "Listener", facts: bytes) -> bytes:
    key = sha256(b"".join(listener.digests[:1]) + listener.server.name.encode()).digest()
    return (facts + sha256(key + sha256(key + facts).digest()).digest()[:8]).hex().encode()


def announce(listener: "Listener", head: "Head") -> None:
    """Put the session's id in the response."""
    session = head.session
    assert session
    if not head.session_id:
        flags = HANDSHAKE_VERSIONS.index(session.version) << 4
        for offer in session.offers:
            flags |= 1 << _OFFERS.index(offer)
        facts = bytes.fromhex(session.key + "%02x" % flags) + session.client_name.encode()
        head.session_id = _signed(listener, facts)
    head.extra += b"MCP-Session-Id: %s\r\n" % head.session_id
    head.text = b""  # the same head again would be another client's


def join(listener: "Listener", head: "Head", session_id: bytes) -> None:
    try:
        facts = bytes.fromhex(session_id.decode())[:-8]
    except ValueError:
        facts = b""
    if len(facts) < 9 or _signed(listener, facts) != session_id or facts[:4] in listener.ended:
        raise overlays.http_refusal.not_found("The session is unknown or has ended")
    session = head.session = Session(facts[:8].hex())
    session.version = HANDSHAKE_VERSIONS[facts[8] >> 4 & 3]
    session.offers = [offer for bit, offer in enumerate(_OFFERS) if facts[8] >> bit & 1]
    session.client_name = facts[9:].decode()
    head.session_id = session_id


def revoke(listener: "Listener", session: Session) -> None:
    listener.ended = (listener.ended + bytes.fromhex(session.key[:8]))[-_ENDED_BYTES:]
    for connection in listener.connections:
        if connection.head:
            connection.head.text = b""  # so that its session id is checked again
