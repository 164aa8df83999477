"""Turns the user's project into a simulated board: its chip, its wiring and its files."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from chipmcp_tools import release, sources
from chipmcp_tools.errors import UserError
from chipmcp_tools.project import load_config, load_secrets
from chipmcp_tools.project.app import app_sources
from chipmcp_tools.project.chips import CHIPS
from chipmcp_tools.project.config import Config
from chipmcp_tools.project.secrets import checked
from chipmcp_tools.sim.routes import LOOPBACK
from chipmcp_tools.sim.settings import Settings

SCREEN_ADDRESS = 0x3C


class Build(NamedTuple):
    chip: str
    config: Config | None  # None for a blank board
    files: release.Files
    parts: list[Config]  # what is wired to it


def build(settings: Settings) -> Build:
    if settings.serial:
        chip, parts = settings.chip or "esp32", []
        with contextlib.suppress(UserError):  # which is for the deploy to name
            parts = load_config(settings.project, chip)["parts"]
        return Build(chip, None, {}, parts)
    chip, config = load(settings.project, settings.chip)
    return Build(chip, config, board_files(config, settings), config["parts"])


def default_pins(chip: str) -> Config:
    speaker, sda, scl = (18, 21, 22) if chip == "esp32" else (6, 8, 9)
    screen = {"sda": sda, "scl": scl, "width": 128, "height": 64, "address": SCREEN_ADDRESS}
    return {"backlight": 4, "neopixel": 5, "speaker": speaker, "screen": screen}


def load(folder: Path, chip: str | None) -> tuple[str, Config]:
    """The config, and the chip asked for or else the first that suits the wiring."""
    config = load_config(folder, chip)
    chip = chip or next(name for name in CHIPS if _suits(folder, name))
    if not (folder / "device.toml").exists():
        config["pins"] |= default_pins(chip)
    return chip, config


def _suits(folder: Path, chip: str) -> bool:
    with contextlib.suppress(UserError):
        return bool(load_config(folder, chip))
    return False


def pin_names(config: Config) -> dict[str, int]:
    pins = config["pins"]
    names = {name: pins[name] for name in ("backlight", "neopixel", "speaker")}
    names |= dict(zip(("red", "green", "blue"), pins["rgb"] or ()))
    names |= {part["id"]: part.get("pin") for part in config["parts"]}
    return {name: pin for name, pin in names.items() if pin is not None}


def board_files(config: Config, settings: Settings) -> release.Files:
    """A deployed board, but on loopback and without the project's own passwords."""
    secrets = {"format": config["format"], "wifi_ssid": "simulator", "wifi_password": "simulator"}
    secrets["setup_password"] = "simulator"
    own = load_secrets(settings.project)
    secrets |= {key: own[key] for key in ("dial_url", "alert_url", "mqtt_url") if key in own}
    for key, token in ("token", settings.token), ("read_token", settings.read_token):
        if token is not None:
            secrets[key] = checked(key, token, "--" + key.replace("_", "-"))
    config = config | {"host": LOOPBACK, "port": settings.port}
    files = release.board_files(config, secrets, settings.project)
    return _as_source(files, config, settings.project) if settings.runtime == "cpython" else files


def _as_source(files: release.Files, config: Config, project: Path) -> release.Files:
    code = (f"a/{release.LOADER}", f"a/{release.archive.NAME}")
    kept = {name: content for name, content in files.items() if name not in code}
    kept["a/archive.py"] = (Path(__file__).parent / "oncpython/archive.py").read_bytes()
    for package in sources.LIBRARY, sources.DEVICE / "firmware":
        for source in package.rglob("*.py"):
            kept[f"a/{source.relative_to(package.parent).as_posix()}"] = source.read_bytes()
    for path, name in app_sources(project, config["parts"]).items():
        kept[f"a/{path}"] = (project / name).read_bytes()
    return kept
