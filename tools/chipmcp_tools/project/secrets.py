"""The Wi-Fi password and the tokens: kept in secrets.toml, or given by the environment."""

import os
import re
from pathlib import Path
from typing import Any

from chipmcp_tools.errors import UserError
from chipmcp_tools.project.table import FORMAT, Table, read_toml

Secrets = dict[str, Any]

FILE = "secrets.toml"
_TOKEN = (r"[A-Za-z0-9._~+/=-]{1,128}", "up to 128 letters, digits and ._~+/=-")
# Each pattern is matched against UTF-8 bytes, which is what Wi-Fi's lengths count.
_RULES = {
    "wifi_ssid": (r"[^\0]{1,32}", "1 to 32 bytes long"),
    "wifi_password": (r"[^\0]{1,64}", "at most 64 bytes long"),
    "token": _TOKEN,
    "read_token": _TOKEN,
    "dial_url": (r"wss?://[A-Za-z0-9.-]+(:\d{1,5})?([/?][!-~]*)?", "a ws:// or wss:// URL"),
}


def load_secrets(folder: Path) -> Secrets:
    """The file's secrets, with the environment's on top. Those not set are left out."""
    secrets = stored_secrets(folder) | environment_secrets()
    if "read_token" in secrets and secrets["read_token"] == secrets.get("token"):
        raise UserError(f"{FILE}: read_token must differ from token.")
    return {"format": FORMAT} | secrets


def stored_secrets(folder: Path) -> Secrets:
    table = Table(read_toml(folder / FILE), _RULES, file=FILE)
    return {
        key: checked(key, value, f"{FILE}: {key}")
        for key in _RULES
        if (value := table.text(key, ""))
    }


def environment_secrets() -> Secrets:
    return {
        key: checked(key, value, variable(key))
        for key in _RULES
        if (value := os.environ.get(variable(key)))
    }


def variable(key: str) -> str:
    return f"CHIPMCP_{key.upper()}"


def checked(key: str, value: str, origin: str) -> str:
    pattern, expected = _RULES[key]
    try:
        encoded = value.encode()
    except UnicodeEncodeError:
        raise UserError(f"{origin} must be UTF-8 text.") from None
    if not re.fullmatch(pattern.encode(), encoded):
        raise UserError(f"{origin} must be {expected}.")
    return value
