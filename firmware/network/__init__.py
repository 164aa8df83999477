"""The board's place on the network: Wi-Fi, the set-up page, being found, and the clock."""

import select

from micropython import const

from chipmcp.base.memory import pager
from firmware import network, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket

    from . import (
        identity,
        joining,
        known,
        ntp,
        outage,
        portal,
        portal_dns,
        portal_form,
        portal_http,
        portal_page,
        wifi,
    )

__getattr__ = pager(__name__)

_CLOCK_PATIENCE = const(300)  # seconds. NTP's thread takes memory that busy clients need

clock_due = 0  # the uptime at which to ask NTP
is_joining = False
finder: "socket | None" = None  # where `chipmcp boards find` asks
poller = select.poll()  # of the finder


def check() -> None:
    """Called each second. It pages code in only when there is something to do."""
    wlan = system.wlan
    if is_joining or not wlan:
        return
    try:
        is_well = system.address and wlan.isconnected()
        if is_well and system.uptime % 8 == 0:  # rarely, since `ifconfig` leaves garbage
            is_well = finder and wlan.ifconfig()[0] == system.address
        if not is_well:
            network.wifi.start()
        elif system.uptime >= clock_due + (_CLOCK_PATIENCE if system.server.is_busy else 0):
            network.ntp.start()
        elif finder and poller.poll(0):
            network.identity.tell(finder)
    except Exception as error:
        say("Wi-Fi: %r" % error)
