"""Turns device.toml into the board's config: fully checked, with every default filled in."""

import re
import ssl
from pathlib import Path
from typing import Any

from chipmcp import Limits
from chipmcp_tools.errors import UserError
from chipmcp_tools.project import secrets
from chipmcp_tools.project.chips import CHIPS, STANDARD, Chip, supported_chip
from chipmcp_tools.project.pins import Pins
from chipmcp_tools.project.routines import check_routines
from chipmcp_tools.project.table import FORMAT, Table, read_toml

Config = dict[str, Any]

SWITCHES = {
    "public": False,
    "websocket": False,
    "usb_serial": False,
    "panel": True,
    "builtin_tools": True,
    "watchdog": True,
    "network_deploy": True,
    "setup_page": True,
}
KEYS = (
    *("name", "chip", "variant", "port", "path", "origins", "hosts", "dial_ca", "mqtt_ca", "tags"),
    *("alert_ca", "description"),
    *SWITCHES,
    *("pins", "limits", "tls", "parts", "routines", "timezone"),
)
OUTPUTS = ("backlight", "neopixel", "speaker", "neopixel_count", "rgb", "screen")
_HOMES = (
    dict.fromkeys(KEYS, "above the first [table]")
    | dict.fromkeys(OUTPUTS, "under [pins]")
    | dict.fromkeys(secrets.KEYS, f"in {secrets.FILE}")
)
DEFAULT_NAME = "chipmcp"
NAME_RULE = "is a host name: use 1 to 32 letters, digits and inner hyphens"
_LABEL = r"[a-z0-9]([a-z0-9-]*[a-z0-9])?"
_HOST = rf"{_LABEL}(\.{_LABEL})*"


def load_config(folder: Path, chip: str | None = None, variant: str | None = None) -> Config:
    """`chip` is the one that is attached, such as "esp32s3", and `variant` its image, if known."""
    device = _device(folder)
    tls = _tls(device, folder)
    config = {
        "format": FORMAT,
        "name": _name(device),
        "description": _description(device),
        "host": "0.0.0.0",
        "port": device.integer("port", 443 if tls else 80, 1, 65535),
        "path": _path(device),
        "origins": _origins(device),
        "hosts": _hosts(device),
        "limits": _limits(device),
        "tls": tls,
        "tags": _tags(device),
        **{key: _authority(device, key, folder) for key in ("dial_ca", "mqtt_ca", "alert_ca")},
        **{key: device.flag(key, default) for key, default in SWITCHES.items()},
        **_wiring(device, _as_variant(_possible_chips(device, chip), device, variant), folder),
    }
    return config | {"routines": check_routines(device, config["parts"])}


def named_variant(folder: Path) -> str | None:
    device = _device(folder)
    return device.text("variant") if "variant" in device else None


def _device(folder: Path) -> Table:
    if not folder.is_dir():
        raise UserError(f"there is no folder {folder}. Create a project with: chipmcp init")
    return Table(read_toml(folder / "device.toml"), KEYS, homes=_HOMES)


def is_host_name(name: str) -> bool:
    return len(name) <= 32 and bool(re.fullmatch(_LABEL, name.lower()))


def _name(device: Table) -> str:
    name = device.text("name", DEFAULT_NAME).lower()
    if not is_host_name(name):
        device.refuse("name", NAME_RULE)
    return name


def _description(device: Table) -> str | None:
    text = " ".join(device.text("description", "").split())
    if len(text.encode()) > 500:
        device.refuse("description", "must be at most 500 bytes: a few sentences")
    return text or None


def _path(device: Table) -> str:
    path = device.text("path", "/mcp_server")
    if not re.fullmatch(r"(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)+", path):
        device.refuse("path", 'must look like "/mcp_server": letters, digits and _-. after each /')
    return path


def _origins(device: Table) -> list[str]:
    """Spelt as browsers send them."""
    origins = [origin.lower().removesuffix("/") for origin in device.texts("origins")]
    if not all(re.fullmatch(r"[a-z][a-z0-9+.-]*://[^\s/?#@*]+", origin) for origin in origins):
        device.refuse("origins", 'must hold origins with no path, such as "https://app.example"')
    return [re.sub(r"^(http://.+):80$|^(https://.+):443$", r"\1\2", origin) for origin in origins]


def _hosts(device: Table) -> list[str]:
    hosts = [host.lower() for host in device.texts("hosts")]
    if not all(re.fullmatch(_HOST, host) for host in hosts):
        device.refuse("hosts", 'must hold names with no scheme or port, such as "lamp.home.arpa"')
    return hosts


def _tags(device: Table) -> list[str]:
    tags = list(dict.fromkeys(tag.strip().lower() for tag in device.texts("tags")))
    if len(tags) > 8 or not all(re.fullmatch(r"\w[\w -]{0,23}", tag) for tag in tags):
        device.refuse("tags", "must hold up to 8 tags of up to 24 letters, digits, spaces, _ and -")
    return tags


def _limits(device: Table) -> dict[str, int]:
    limits = device.table("limits", [name for name in vars(Limits) if name[0] != "_"])
    values = {name: limits.integer(name, low=1) for name in limits.values}
    try:
        Limits(**values)
    except ValueError as error:
        raise UserError(f"device.toml: under [limits], {error}.") from None
    return values


def _tls(device: Table, folder: Path) -> dict[str, str] | None:
    table = device.table("tls", ("cert", "key"))
    if not table.values:
        return None
    files = {key: _file(table, key, folder) for key in ("cert", "key")}
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(folder / files["cert"], folder / files["key"], password="")
    except ssl.SSLError:
        table.refuse("cert", "and tls.key must be a PEM certificate and its own, unencrypted key")
    return files


def _authority(device: Table, key: str, folder: Path) -> str | None:
    if key not in device:
        return None
    name = _file(device, key, folder)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(folder / name)
    except ssl.SSLError:
        device.refuse(key, "must be a PEM certificate")
    return name


def _file(table: Table, key: str, folder: Path) -> str:
    name = table.text(key)
    if not (folder / name).is_file():
        table.refuse(key, f"names {name!r}, which is not a file in {folder.resolve()}")
    return name


def _possible_chips(device: Table, attached: str | None) -> list[Chip]:
    if "chip" not in device:
        return [CHIPS[attached]] if attached else list(CHIPS.values())
    named = supported_chip(device.text("chip")).id
    if attached not in (None, named):
        device.refuse("chip", f'is "{named}", but the board is "{attached}". Correct it')
    return [CHIPS[named]]


def _as_variant(chips: list[Chip], device: Table, attached: str | None) -> list[Chip]:
    """The chips that have the variant. A board may run the standard image and still have PSRAM."""
    variant = device.text("variant", STANDARD) if attached in (None, STANDARD) else attached
    found, failures = [], []
    for chip in chips:
        try:
            found.append(chip.with_variant(variant))
        except UserError as error:
            failures.append(error)
    if not found:
        raise UserError(f"device.toml: {failures[0]}")
    return found


def _wiring(device: Table, chips: list[Chip], folder: Path) -> Config:
    """Wiring passes if it suits one of the chips. If none, the best fit names the mistake."""
    failures = []
    for chip in chips:
        pins = Pins(chip)
        try:
            return {"pins": _outputs(device, pins), "parts": _parts(device, pins, folder)}
        except UserError as error:
            failures.append((len(pins.owners), error))
    raise max(failures, key=lambda failure: failure[0])[1]


def _outputs(device: Table, pins: Pins) -> Config:
    table = device.table("pins", OUTPUTS)
    outputs: Config = dict.fromkeys(OUTPUTS)
    outputs["neopixel_count"] = table.integer("neopixel_count", 1, 1, 1024)
    for key in ("backlight", "neopixel", "speaker"):
        if key in table:
            outputs[key] = pins.claim(table.get(key), table.path(key))
    if "rgb" in table:
        channels = table.get("rgb")
        if not isinstance(channels, list) or len(channels) != 3:
            table.refuse("rgb", "must be three pins: [red, green, blue]")
        outputs["rgb"] = [pins.claim(pin, table.path("rgb")) for pin in channels]
    if "screen" in table:
        screen = table.table("screen", ("sda", "scl", "width", "height", "address"))
        outputs["screen"] = wiring = _screen(screen, pins)
        pins.buses[wiring["sda"], wiring["scl"]] = {wiring["address"]: screen.name}
    return outputs


def _screen(screen: Table, pins: Pins) -> Config:
    height = screen.integer("height", 64, 16, 64)
    if height % 8:
        screen.refuse("height", "must be a multiple of 8, usually 32 or 64")
    return {
        **{
            line: pins.claim(screen.get(line), screen.path(line), pull="up")
            for line in ("sda", "scl")
        },
        "width": screen.integer("width", 128, 32, 128),
        "height": height,
        "address": screen.integer("address", 0x3C, 0x08, 0x77),
    }


def _parts(device: Table, pins: Pins, folder: Path) -> list[Config]:
    if "parts" not in device:
        return []
    from chipmcp_tools.project.parts import check_parts

    return check_parts(device.get("parts"), pins, folder)
