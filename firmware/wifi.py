"""Keeps the board on its network for ever, without holding up the server."""

import _thread
import asyncio

import network
import ntptime

from firmware import say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_clock_due = 0  # seconds of connection until the clock is next set


async def stay_connected(
    wlan: "Any", ssid: str, password: str, on_address: "Callable[[str | None], None]"
) -> None:
    """Call `on_address` each second with the address, and with None when it is lost."""
    global _clock_due
    while True:
        try:
            await _join(wlan, ssid, password)
            while wlan.isconnected():
                on_address(wlan.ifconfig()[0])
                _clock_due -= 1
                if _clock_due < 0:
                    _clock_due = 300
                    _thread.start_new_thread(_set_clock, ())
                await asyncio.sleep(1)
            say("Wi-Fi: connection lost")
            on_address(None)
        except Exception as error:
            say("Wi-Fi: %r" % error)
            await asyncio.sleep(5)


async def _join(wlan: "Any", ssid: str, password: str) -> None:
    patience = 5  # seconds from one attempt to the next
    said = None
    while not wlan.isconnected():
        wlan.disconnect()  # connect() raises while an earlier attempt is under way
        wlan.connect(ssid, password)
        for tenths in range(600):
            await asyncio.sleep(0.1)
            if wlan.isconnected():
                return
            status = wlan.status()
            pending = status in (network.STAT_CONNECTING, network.STAT_IDLE, network.STAT_GOT_IP)
            if not pending and status != said:
                said = status
                say('Wi-Fi: %s for "%s"; still trying' % (_explain(status), ssid))
            if tenths >= 10 * (max(patience, 20) if pending else patience):
                break
        patience = min(2 * patience, 60)


def _explain(status: int) -> str:
    # WPA2 never says "wrong password": its handshake times out, as ESP-IDF reason 15 or 204.
    if status in (network.STAT_WRONG_PASSWORD, 15, 204):
        return "wrong password"
    if status == network.STAT_NO_AP_FOUND:
        return "no 2.4 GHz access point found"
    return "failure %d" % status


def _set_clock() -> None:
    """Runs in a thread, because a DNS look-up can block for many seconds."""
    global _clock_due
    try:
        ntptime.settime()
        _clock_due = 86400
    except Exception:
        pass  # a network without a way out is normal, and nothing depends on the clock
