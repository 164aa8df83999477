"""The first steps of a boot, before the library is loaded. Dropped after start-up."""

import json

import machine

import archive
from firmware import say, supervisor, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_faults = supervisor.once("firmware.faults")  # there is no library yet to page it


def start() -> "tuple[dict[str, Any], dict[str, Any]]":
    """Return the config and the secrets."""
    config = _read("config.json")
    system.name = config["name"]
    _count_boot()
    if config["parts"]:
        _switch_parts_off(config["parts"])
    if config["watchdog"]:
        system.watchdog = machine.WDT(timeout=30000)
    secrets = _read("secrets.json")
    if "wifi_ssid" in secrets:
        _start_radio()
    return config, secrets


def _read(name: str) -> "dict[str, Any]":
    with open(archive.folder + name, encoding="utf-8") as file:
        content = json.loads(file.read())
    if content["format"] != 1:
        raise ValueError(name + " is for another version of the firmware: deploy again")
    return content


def _reset_cause() -> str:
    """A brownout reads as power-on, as the reset button does. Only a brownout keeps RTC memory."""
    cause = machine.reset_cause()
    if cause == machine.PWRON_RESET and machine.RTC().memory():
        return "brownout"
    return ("unknown", "power on", "hard reset", "watchdog", "deep sleep", "soft reset")[cause]


def _count_boot() -> None:
    """Count this boot as a crash until it has lasted, and decide on safe mode."""
    boots, error = _faults.recall()
    system.reset_cause = cause = _reset_cause()
    if cause in ("power on", "deep sleep"):
        boots = 0
    if cause == "brownout":
        say("restarted by a brownout: the supply is too weak")
        error = error or "its supply kept sagging within a minute of starting"
    if cause == "watchdog":
        say("restarted by the watchdog")
        error = error or "it hung, and the watchdog restarted it"
    system.fault = error
    if boots < _faults.CRASH_LIMIT:
        _faults.remember(boots + 1)
        return
    system.safe_mode = error or "it kept resetting within a minute of starting"
    say("safe mode: " + system.safe_mode)


def _switch_parts_off(parts: "dict[str, Any]") -> None:
    try:
        supervisor.once("firmware.parts.boot").make_safe(parts)
    except Exception as error:
        if not system.safe_mode:  # which must answer whatever else is wrong
            raise supervisor.SetupError("a part failed: " + _faults.describe(error))


def _start_radio() -> None:
    """Done early: Wi-Fi needs memory that the heap would take, and seeds os.urandom."""
    import network

    network.hostname(system.name)
    system.wlan = wlan = network.WLAN(network.STA_IF)
    wlan.active(True)
    wlan.config(pm=wlan.PM_NONE)
    wlan.config(reconnects=0)  # the driver's own retries have no pause, and hide a wrong password
