"""Tells who this board is: to anyone who searches the network, and with proof to whoever asks."""

import json

import machine

import firmware
from chipmcp.http.head import OK
from firmware import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket

    from chipmcp.http.connection import Connection
    from chipmcp.http.head import Head

PAGEABLE = True


def tell(finder: "socket") -> None:
    """Answer the datagrams that wait, of which a chip keeps six."""
    try:
        for _ in range(6):
            query, sender = finder.recvfrom(9)
            if query == b"chipmcp?":
                finder.sendto(_card([]), sender)
    except OSError:
        pass  # there are no more


def prove(connection: "Connection", head: "Head", body: bytes) -> bytes:
    """Answer GET /identity, with a signature for each token.

    The board's address is signed too, so a stranger cannot fetch the answer and pass it off.
    """
    signed = b"chipmcp identity\n%s\n%s\n%s" % (
        machine.unique_id().hex().encode(),
        (system.address or "").encode(),
        head.headers.get(b"mcp-challenge", b""),
    )
    proofs = [firmware.cipher.hmac(key, signed).hex() for key in connection.listener.digests]
    return head.response(OK, _card(proofs))


def _card(proofs: "list[str]") -> bytes:
    address = system.address or ""
    return b'{"id":"%s","name":"%s","address":"%s","url":"%s","proofs":%s}' % (
        machine.unique_id().hex().encode(),
        system.name.encode(),
        address.encode(),
        (system.url % address).encode(),
        json.dumps(proofs).encode(),
    )
