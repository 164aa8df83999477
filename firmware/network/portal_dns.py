"""Gives the board's address for every name, which makes a phone open the set-up page by itself."""

import asyncio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket

PAGEABLE = True


async def serve(listener: "socket", address: str) -> None:
    while True:
        try:
            query, sender = listener.recvfrom(300)
            if reply := answer(query, address):
                listener.sendto(reply, sender)
            await asyncio.sleep(0)
        except OSError:  # nobody has asked
            await asyncio.sleep(0.2)


def answer(query: bytes, address: str) -> bytes:
    """The reply to a standard query with one question (RFC 1035). Anything else gets none."""
    end = 12  # of the header. Then comes the name, as labels that each begin with their length
    while end < len(query) and 0 < query[end] < 64:
        end += 1 + query[end]
    if end + 5 > len(query) or query[end] or query[2] & 0xF8 or query[4:6] != b"\0\1":
        return b""
    record = b""
    if query[end + 1 : end + 5] == b"\0\1\0\1":  # for an IPv4 address
        # The question's name, type and class, no time to live, and four bytes
        record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + bytes(map(int, address.split(".")))
    flags_and_counts = bytes((0x84 | query[2] & 1, 0x80, 0, 1, 0, 1 if record else 0, 0, 0, 0, 0))
    return query[:2] + flags_and_counts + query[12 : end + 5] + record
