"""What the board says while it cannot join, and whether it can offer the set-up page."""

import sys

import network

import firmware.network
from chipmcp.base import memory
from firmware import say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .portal import Portal

PAGEABLE = True


def offer_page(password: str) -> "Portal | None":
    """Its code stays until Wi-Fi is back, and must leave the history and routines their room."""
    has_routines = "firmware.routines.watch" in sys.modules
    if memory.has_room((9 if has_routines else 6) * memory.MODULE, True):
        return firmware.network.portal.Portal(password)
    say("Wi-Fi: too little memory is free for the set-up page; trying again in five minutes")
    return None


def explain(status: int) -> str:
    if not status:
        return "no answer"
    # WPA2 never says "wrong password": its handshake times out, as ESP-IDF reason 15 or 204.
    if status in (network.STAT_WRONG_PASSWORD, 15, 204):
        return "wrong password"
    if status == network.STAT_NO_AP_FOUND:
        return "no 2.4 GHz access point found"
    if status in (210, 211):  # it is there, but is open, or wants a password or another kind
        return "no access point with matching security found"
    return "failure %d" % status
