"""Tries the known networks in turn until one works. After five minutes the set-up page helps.

This stays in the heap for as long as an outage lasts, so all but the waiting is done elsewhere.
"""

import asyncio

import network

import firmware.network
from chipmcp.base import memory
from firmware import action_log, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Pending

    from .portal import Portal

PAGEABLE = True


def start(wlan: network.WLAN) -> "Pending":
    return memory.holding(__name__, _run(wlan))


async def _run(wlan: network.WLAN) -> None:
    known, password = firmware.network.known.read()
    said, since, portal = {}, system.uptime, None
    seconds = 5  # for each attempt
    try:
        while True:
            for ssid, key, note in known:
                if password and not portal and system.uptime >= since + 300:
                    portal, since = firmware.network.outage.offer_page(password), system.uptime
                if portal and await portal.run(wlan):
                    return
                if await connect(wlan, ssid, key, seconds, said, portal):
                    if len(known) > 1:
                        say('Wi-Fi: joined "%s"%s' % (ssid, note))
                    return
            seconds = min(2 * seconds, max(20, 60 // len(known)))
    finally:
        if portal:
            portal.close()


async def connect(
    wlan: network.WLAN,
    ssid: str,
    key: str,
    seconds: int,
    said: "dict[str, int]",
    portal: "Portal | None" = None,
) -> bool:
    """One attempt, of at least `seconds` if it fails. Its status, or 0, goes in `said`."""
    wlan.disconnect()  # connect() raises while an earlier attempt is under way
    # The chip goes on reporting its last failure until it has another, so that one is no news.
    stale, since = wlan.status(), system.uptime
    try:
        wlan.connect(ssid, key)
    except OSError as error:  # the other networks, and the page, must still get their turn
        say("Wi-Fi: %r" % error)
    while not (portal and portal.wanted):
        await asyncio.sleep(0.1)
        if wlan.isconnected():
            if key and key.encode() not in action_log.secrets:  # it came from the page
                action_log.secrets.append(key.encode())
            return True
        status, waited = wlan.status(), system.uptime - since
        pending = status in (network.STAT_CONNECTING, network.STAT_IDLE, network.STAT_GOT_IP)
        if (pending or status == stale) and waited < 15:
            continue
        if said.get(ssid) != (failure := 0 if pending else status):
            said[ssid], reason = failure, firmware.network.outage.explain(failure)
            say('Wi-Fi: %s for "%s"; still trying' % (reason, ssid))
        if waited >= seconds:
            break
    return False
