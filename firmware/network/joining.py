"""Tries the known networks in turn until one works. After five minutes the set-up page helps.

Those of secrets.toml come first. The one that was given on the page comes last, from a file outside
the release's folder, so that no deploy undoes it.
"""

import asyncio
import errno
import json
import sys

import network

import archive
import firmware.network
from chipmcp.base import memory
from firmware import action_log, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Pending

    from .portal import Portal

PAGEABLE = True

FILE = archive.root + "wifi.json"


def start(wlan: network.WLAN) -> "Pending":
    return memory.holding(__name__, _run(wlan))


async def _run(wlan: network.WLAN) -> None:
    known, password = _read()
    said, since, portal = {}, system.uptime, None
    seconds = 5  # for each attempt
    try:
        while True:
            for ssid, key, note in known:
                if password and not portal and system.uptime >= since + 300:
                    portal, since = _portal(password), system.uptime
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


def _portal(password: str) -> "Portal | None":
    """Its code stays until Wi-Fi is back, and must leave the history and routines their room."""
    has_routines = "firmware.routines.watch" in sys.modules
    if memory.has_room((7 if has_routines else 6) * memory.MODULE, True):
        return firmware.network.portal.Portal(password)
    say("Wi-Fi: too little memory is free for the set-up page; trying again in five minutes")
    return None


def _read() -> "tuple[list[tuple[str, str, str]], str | None]":
    """Each network's name and password, with a word on its origin, and the page's password."""
    with open(archive.folder + "secrets.json", "rb") as file:
        secrets = json.loads(file.read())
    known = [
        (secrets[key], secrets.get(key.replace("ssid", "password"), ""), "")
        for key in sorted(secrets)
        if key.startswith("wifi_ssid")
    ]
    try:
        with open(FILE, "rb") as file:
            saved = json.loads(file.read())
        ssid, key = saved["ssid"], saved["password"]
        if saved["format"] != 1 or not (ssid and type(ssid) is type(key) is str):
            raise ValueError
        if (ssid, key, "") not in known:
            known.append((ssid, key, " with the settings from the set-up page, not secrets.toml's"))
    except Exception as error:
        if getattr(error, "errno", None) != errno.ENOENT:
            say("wifi.json is damaged, or from a newer firmware: ignoring it")
    return known, secrets.get("setup_password")


async def connect(
    wlan: network.WLAN,
    ssid: str,
    key: str,
    seconds: int,
    said: "dict[str, str]",
    portal: "Portal | None" = None,
) -> bool:
    """One attempt, of at least `seconds` if it fails. Why it did goes in `said`, by network."""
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
        if said.get(ssid) != (reason := "no answer" if pending else _explain(status)):
            said[ssid] = reason
            say('Wi-Fi: %s for "%s"; still trying' % (reason, ssid))
        if waited >= seconds:
            break
    return False


def _explain(status: int) -> str:
    # WPA2 never says "wrong password": its handshake times out, as ESP-IDF reason 15 or 204.
    if status in (network.STAT_WRONG_PASSWORD, 15, 204):
        return "wrong password"
    if status == network.STAT_NO_AP_FOUND:
        return "no 2.4 GHz access point found"
    if status in (210, 211):  # it is there, but is open, or wants a password or another kind
        return "no access point with matching security found"
    return "failure %d" % status
