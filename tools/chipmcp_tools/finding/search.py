"""Asks a network which boards are on it, with a datagram that each of them answers.

MicroPython's own mDNS responder holds that protocol's port and advertises nothing. So the firmware
listens on a port of its own, and looks there once a second.
"""

import contextlib
import select
import socket
import time
from collections.abc import Collection
from ipaddress import IPv4Address, IPv4Network

import ifaddr

from chipmcp_tools.errors import UserError
from chipmcp_tools.finding.identity import LONGEST_CARD, Card

PORT = 24476
QUERY = b"chipmcp?"
MOST_ADDRESSES = 1024
_ROUNDS = (0.4, 0.4, 1.4)  # seconds of listening after each query. Wi-Fi loses many broadcasts


def broadcast_addresses() -> list[str]:
    """Of each network that this computer is on."""
    networks = {
        IPv4Network((own.ip, own.network_prefix), strict=False)
        for adapter in ifaddr.get_adapters()
        for own in adapter.ips
        if isinstance(own.ip, str)
    }
    shared = (each for each in networks if not each.is_loopback and each.prefixlen < 31)
    return sorted(str(each.broadcast_address) for each in shared)


def addresses_in(network: str) -> list[str]:
    """For asking each in turn, where a broadcast does not reach."""
    try:
        parsed = IPv4Network(network, strict=False)
    except ValueError:
        raise UserError(f"{network!r} is not a network like 192.168.1.0/24") from None
    if parsed.num_addresses > MOST_ADDRESSES:
        raise UserError(f"{network} has more than {MOST_ADDRESSES} addresses. Name a part of it.")
    return list(map(str, parsed.hosts()))


def around(host: str) -> list[str]:
    """Where to ask for a board that was at `host`. A simulated one stays on loopback."""
    with contextlib.suppress(ValueError):
        if IPv4Address("127.0.0.1" if host == "localhost" else host).is_loopback:
            return addresses_in(f"{socket.gethostbyname(host)}/24")
    return broadcast_addresses()


def search(addresses: Collection[str]) -> list[Card]:
    """Whoever answers. Nothing on these cards is proved."""
    cards: dict[str, Card] = {}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as asker:
        asker.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        asker.setblocking(False)
        for seconds in _ROUNDS if addresses else ():
            for address in addresses:
                with contextlib.suppress(OSError):  # such as a network that is down
                    asker.sendto(QUERY, (address, PORT))
            deadline = time.monotonic() + seconds
            while (left := deadline - time.monotonic()) > 0:
                if select.select([asker], [], [], left)[0]:
                    with contextlib.suppress(OSError):  # Windows reports a closed port here
                        data, (sender, _) = asker.recvfrom(LONGEST_CARD)
                        if (card := Card.parse(data)) and card.address == sender:
                            cards[sender] = card
    return sorted(cards.values(), key=lambda card: (card.name, card.unique_id))
