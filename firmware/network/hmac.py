"""HMAC-SHA256 (RFC 2104), which MicroPython does not ship."""

from hashlib import sha256

PAGEABLE = True


def digest(key: bytes, message: bytes) -> bytes:
    if len(key) > 64:
        key = sha256(key).digest()
    key += bytes(64 - len(key))
    for pad in 0x36, 0x5C:
        hashed = sha256(bytes([byte ^ pad for byte in key]))
        hashed.update(message)
        message = hashed.digest()
    return message
