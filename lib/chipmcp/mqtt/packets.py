"""The pieces of MQTT 5's packets, for all but the ordinary call."""

from .connection import sized, varint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

PAGEABLE = True

_USER_PROPERTY = 0x26
# The other properties, by the size of their values. Those not here are strings, or binary.
_OF_SIZE = {1: b"\x01\x17\x19\x24\x25\x28\x29\x2a", 2: b"\x13\x21\x22\x23", 4: b"\x02\x11\x18\x27"}


def is_id(text: bytes) -> bool:
    """Whether it can be one level of a topic."""
    return 0 < len(text) <= 128 and not any(mark in text for mark in (b"/", b"+", b"#"))


def packet(first: int, *parts: bytes) -> bytes:
    return bytes((first,)) + counted(*parts)


def counted(*parts: bytes) -> bytes:
    data = b"".join(parts)
    return varint(len(data)) + data


def string(data: bytes) -> bytes:
    return len(data).to_bytes(2, "big") + data


def user_property(name: bytes, value: bytes) -> bytes:
    return bytes((_USER_PROPERTY,)) + string(name) + string(value)


def subscribe(*topics: bytes) -> bytes:
    """At QoS 0, without our own messages or stored ones, and with the retain flag left as sent."""
    return packet(0x82, b"\0\1\0", *[string(topic) + b"\x2c" for topic in topics])


def unsubscribe(*topics: bytes) -> bytes:
    return packet(0xA2, b"\0\2\0", *[string(topic) for topic in topics])


def read_string(data: bytes, at: int) -> "tuple[bytes, int]":
    """A string, and where it ends."""
    end = at + 2 + int.from_bytes(data[at : at + 2], "big")
    return data[at + 2 : end], end


def read_properties(data: bytes, at: int) -> "tuple[dict[Any, Any], int]":
    """Values by their identifier or, for user properties, their name. And where they end."""
    at, end = sized(data, at)
    found: "dict[Any, Any]" = {}
    while at < min(end, len(data)):
        key, at = data[at], at + 1
        for size in _OF_SIZE:
            if bytes((key,)) in _OF_SIZE[size]:
                found[key], at = int.from_bytes(data[at : at + size], "big"), at + size
                break
        else:
            if key == _USER_PROPERTY:
                key, at = read_string(data, at)
            found[key], at = read_string(data, at)
    return found, end
