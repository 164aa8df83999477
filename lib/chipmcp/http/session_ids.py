"""Session ids that carry their own signed facts, so they cost no RAM and outlive a reboot.

An id is hexadecimal: 8 random bytes, a byte for the version and the client's offers, the client's
name, and 8 bytes of HMAC-SHA256.
"""

from hashlib import sha256

from ..sessions import OFFERS, VERSIONS, Session

_ENDED_BYTES = 1024  # four for each of the last sessions that were ended


class SessionIds:
    def __init__(self, secret: bytes) -> None:
        key = sha256(secret).digest() + bytes(32)
        self.inner, self.outer = (bytes(byte ^ pad for byte in key) for pad in (0x36, 0x5C))
        self.ended = b""

    def _signed(self, facts: bytes) -> bytes:
        signature = sha256(self.outer + sha256(self.inner + facts).digest()).digest()
        return (facts + signature[:8]).hex().encode()

    def write(self, session: Session) -> bytes:
        flags = VERSIONS.index(session.version) << 4
        for offer in session.offers:
            flags |= 1 << OFFERS.index(offer)
        name = session.client_name.encode()
        return self._signed(bytes.fromhex(session.key + "%02x" % flags) + name)

    def read(self, session_id: bytes) -> "Session | None":
        """The session, or None if the id is forged or ended."""
        try:
            facts = bytes.fromhex(session_id.decode())[:-8]
        except ValueError:
            return None
        if self._signed(facts) != session_id or facts[:4] in self.ended:
            return None
        session = Session(facts[:8].hex())
        session.version = VERSIONS[facts[8] >> 4]
        session.offers = [offer for bit, offer in enumerate(OFFERS) if facts[8] >> bit & 1]
        session.client_name = facts[9:].decode()
        return session

    def end(self, session: Session) -> None:
        self.ended = (self.ended + bytes.fromhex(session.key[:8]))[-_ENDED_BYTES:]
