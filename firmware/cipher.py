"""Standard constructions on the SHA-256 and AES that MicroPython ships."""

from hashlib import sha256

PAGEABLE = True

_CBC = 2


def hmac(key: bytes, *parts: "bytes | memoryview") -> bytes:
    """HMAC-SHA-256 (RFC 2104) of the parts, one after another."""
    key = sha256(key).digest() if len(key) > 64 else key
    key += bytes(64 - len(key))
    inner = sha256(bytes([byte ^ 0x36 for byte in key]))
    for part in parts:
        inner.update(part)
    return sha256(bytes([byte ^ 0x5C for byte in key]) + inner.digest()).digest()


def hkdf(secret: bytes, salt: bytes, purpose: bytes) -> bytes:
    """A key of 32 bytes, by HKDF-SHA-256 (RFC 5869)."""
    return hmac(hmac(salt, secret), purpose, b"\1")


def encrypt(key: bytes, vector: bytes, context: bytes, text: bytes) -> bytes:
    """AES_128_CBC_HMAC_SHA_256 (RFC 7518, 5.2): the random vector, the ciphertext and the tag."""
    from cryptolib import aes

    padding = 16 - len(text) % 16
    sealed = vector + aes(key[16:], _CBC, vector).encrypt(text + bytes([padding]) * padding)
    return sealed + _tag(key, context, sealed)


def decrypt(key: bytes, context: bytes, message: bytes) -> "bytes | None":
    """The text, or None unless the message was made with this key and context."""
    from cryptolib import aes

    view = memoryview(message)
    # Comparing digests takes a time that says nothing about the tag.
    if sha256(_tag(key, context, view[:-16])).digest() != sha256(view[-16:]).digest():
        return None
    text = aes(key[16:], _CBC, view[:16]).decrypt(view[16:-16])
    return text[: -text[-1]]


def _tag(key: bytes, context: bytes, sealed: "bytes | memoryview") -> bytes:
    return hmac(key[:16], context, sealed, (8 * len(context)).to_bytes(8, "big"))[:16]
