"""The networks that the board knows.

Those of secrets.toml come first. The one that was given on the set-up page comes last, from a file
outside the release's folder, so that no deploy undoes it.
"""

import errno
import json
import os

import archive
from firmware import say

PAGEABLE = True

_FILE = archive.root + "wifi.json"


def read() -> "tuple[list[tuple[str, str, str]], str | None]":
    """Each network's name and password, with a word on its origin, and the page's password."""
    with open(archive.folder + "secrets.json", "rb") as file:
        secrets = json.loads(file.read())
    known = [
        (secrets[key], secrets.get(key.replace("ssid", "password"), ""), "")
        for key in sorted(secrets)
        if key.startswith("wifi_ssid")
    ]
    try:
        with open(_FILE, "rb") as file:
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


def save(ssid: str, key: str) -> None:
    with open(_FILE + ".new", "wb") as file:
        file.write(json.dumps({"format": 1, "ssid": ssid, "password": key}).encode())
    os.rename(_FILE + ".new", _FILE)
