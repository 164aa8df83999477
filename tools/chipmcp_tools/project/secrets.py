"""The Wi-Fi password and the tokens: kept in secrets.toml, or given by the environment."""

import contextlib
import json
import os
import re
import tomllib
from pathlib import Path
from secrets import choice, token_hex
from typing import Any

from chipmcp_tools.errors import UserError
from chipmcp_tools.project.private import write_private
from chipmcp_tools.project.table import FORMAT, Table, read_toml

Secrets = dict[str, Any]

FILE = "secrets.toml"
_TOKEN = (r"[A-Za-z0-9._~+/=-]{1,128}", "up to 128 letters, digits and ._~+/=-")
_NETWORKS = ("", "_2", "_3", "_4", "_5")  # how the keys of each end
_HOST = r"[A-Za-z0-9.-]+(:\d{1,5})?"
_LOGIN = r"((?![/?#@])[!-~])+@"
_REST = r"([/?][!-~]*)?"
# Each pattern is matched against UTF-8 bytes, which is what Wi-Fi's lengths count.
_RULES = {
    **{f"wifi_ssid{n}": (r"[^\0]{1,32}", "1 to 32 bytes long") for n in _NETWORKS},
    **{f"wifi_password{n}": (r"[^\0]{1,64}", "at most 64 bytes long") for n in _NETWORKS},
    "setup_password": (r"[ -~]{8,63}", "8 to 63 ASCII characters, as WPA2 requires"),
    "token": _TOKEN,
    "read_token": _TOKEN,
    "deploy_key": (r"[A-Za-z0-9._~+/=-]{32,128}", "32 to 128 letters, digits and ._~+/=-"),
    "dial_url": (f"wss?://{_HOST}{_REST}", "a ws:// or wss:// URL"),
    "alert_url": (f"https?://({_LOGIN})?{_HOST}{_REST}", "an http:// or https:// URL"),
    "mqtt_url": (
        f"mqtts?://({_LOGIN})?{_HOST}/?",
        "like mqtt://USER:PASSWORD@HOST or mqtts://..., with %40 for an @ in the password, "
        "%2F for /, %3F for ?, %23 for # and %20 for a space",
    ),
}
KEYS = tuple(_RULES)
_TEMPLATE = f"""\
# Keep this file to yourself. `chipmcp deploy` copies these values to the board.
format = {FORMAT}

# A 2.4 GHz network. An open one has no password.
wifi_ssid = ""
wifi_password = ""

# Optional: more networks, up to _5. The board tries them in turn.
wifi_ssid_2 = ""
wifi_password_2 = ""

# The password of the access point that the board opens when it can join no network.
setup_password = ""

# What clients must send. `chipmcp token --rotate` replaces it.
token = ""

# Optional: a second token that can read but change nothing.
read_token = ""

# Optional: a ws:// or wss:// endpoint that the board connects to and serves.
dial_url = ""

# Optional: an http:// or https:// address to which the board posts its alerts.
alert_url = ""

# Optional: a broker on which the board serves too, as mqtt://USER:PASSWORD@HOST or mqtts://...
mqtt_url = ""

# Signs deploys over the network. The first deploy by cable makes it. Give it to no client.
deploy_key = ""
"""


def load_secrets(folder: Path) -> Secrets:
    """The file's secrets, with the environment's on top. Those not set are left out."""
    secrets = stored_secrets(folder) | environment_secrets()
    if "read_token" in secrets and secrets["read_token"] == secrets.get("token"):
        raise UserError(f"{FILE}: read_token must differ from token.")
    if secrets.get("deploy_key", "") in (secrets.get("token"), secrets.get("read_token")):
        raise UserError(f"{FILE}: deploy_key must differ from the tokens, which clients hold.")
    for n in _NETWORKS[1:]:
        for key, needed in (f"wifi_password{n}", f"wifi_ssid{n}"), (f"wifi_ssid{n}", "wifi_ssid"):
            if key in secrets and needed not in secrets:
                raise UserError(f"{FILE}: {key} is set, so {needed} must be too.")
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


def new_token() -> str:
    """128 random bits. Hex is safe in a URL, and never starts like a command's option."""
    return token_hex(16)


def new_setup_password() -> str:
    """79 random bits, to be typed on a phone: no capitals, and no look-alikes."""
    letters = "abcdefghjkmnpqrstuvwxyz23456789"
    return "-".join("".join(choice(letters) for _ in range(4)) for _ in range(4))


def setup_note(name: str, secrets: Secrets) -> str:
    return (
        f'If the board can join no network for five minutes, it opens its own: "{name[:26]}-setup",'
        f" with the password {secrets['setup_password']}. That is kept in {FILE}."
    )


def save_secrets(folder: Path, changes: Secrets) -> None:
    """Set some values, keeping the file's others and its comments."""
    path = folder / FILE
    stored_secrets(folder)  # refuses a newer format
    text = path.read_text(encoding="utf-8-sig") if path.exists() else _TEMPLATE
    for key, value in changes.items():
        text = _with_value(text, key, value)
    _ignore_in_git(folder)
    write_private(path.resolve(), text)


def protect(folder: Path) -> None:
    """Keep a file that was written by hand from git and from the computer's other users."""
    path = folder / FILE
    if path.exists():
        _ignore_in_git(folder)
        if path.stat().st_mode & 0o077:
            path.chmod(0o600)


def _ignore_in_git(folder: Path) -> None:
    path = folder / ".gitignore"
    rules = path.read_bytes() if path.exists() else b""
    if FILE.encode() not in rules.splitlines():
        with path.open("a") as file:
            file.write(f"\n{FILE}\n" if rules else f"{FILE}\n")


def _with_value(text: str, key: str, value: str) -> str:
    quoted = json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
    before = tomllib.loads(text)
    spelling = next((name for name in before if name.lower() == key), None)
    if spelling is None:
        return f"{text.rstrip()}\n{key} = {quoted}\n".lstrip()
    setting = rf"""(?m)^([ \t]*["']?{spelling}["']?[ \t]*=[ \t]*)("(\\.|[^"\\\n])*"|'[^'\n]*')"""
    edited = re.sub(setting, lambda match: match[1] + quoted, text, count=1)
    with contextlib.suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(edited) == before | {spelling: value}:
            return edited
    raise UserError(f'{FILE}: cannot update {key}. Write it on one line, as {key} = "...".')
