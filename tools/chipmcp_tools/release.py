"""A release: every file that one version of the firmware needs, and nothing else."""

import gzip
import json
import re
from pathlib import Path
from typing import Any

from chipmcp_tools import sources
from chipmcp_tools.errors import UserError
from chipmcp_tools.linker import link
from chipmcp_tools.project.app import compile_app
from chipmcp_tools.project.config import Config
from chipmcp_tools.project.secrets import Secrets

Files = dict[str, bytes]

PANEL = "firmware/panel/index.html"


def board_files(config: Config, secrets: Secrets, project: Path) -> Files:
    """Every file of a freshly deployed board, by its path from the board's root."""
    release = release_files(config, secrets, project)
    return start_files("a") | {f"a/{name}": content for name, content in release.items()}


def start_files(slot: str) -> Files:
    """The files at the board's root that start the release in the folder `slot`."""
    scripts = {name: (sources.DEVICE / name).read_bytes() for name in ("main.py", "boot.py")}
    return {"slot": slot.encode()} | scripts


def release_files(config: Config, secrets: Secrets, project: Path) -> Files:
    """The files of one release, by path from its folder."""
    app = compile_app(project)
    app_code = b"".join(app.values())
    unused = _unused(config, secrets, app_code)
    serves_http = "wifi_ssid" in secrets or not config["usb_serial"]
    ours = link(serves_http, app_code)
    ours[PANEL + ".gz"] = gzip.compress((sources.DEVICE / PANEL).read_bytes(), mtime=0)
    files = {name: content for name, content in ours.items() if not name.startswith(unused)} | app
    if config["public"]:
        secrets = {key: value for key, value in secrets.items() if not key.endswith("token")}
    if secrets.get("dial_url", "").startswith("wss:") and not config["dial_ca"]:
        raise UserError("a wss:// dial_url needs dial_ca in device.toml, to verify the endpoint.")
    config = dict(config)
    if tls := config["tls"]:
        config["tls"] = {"cert": "tls.crt", "key": "tls.key"}
        files |= {name: pem(project / tls[key]) for key, name in config["tls"].items()}
    if authority := config["dial_ca"]:
        config["dial_ca"] = "dial_ca.crt"
        files["dial_ca.crt"] = pem(project / authority)
    return files | {"config.json": json_file(config), "secrets.json": json_file(secrets)}


def json_file(value: Any) -> bytes:
    # Not ASCII escapes: MicroPython would read an emoji's surrogate pair as two characters.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode()


def pem(path: Path) -> bytes:
    """A file's PEM blocks, without the notes that tools write between them."""
    blocks = re.findall(rb"(?s)-----BEGIN .*?-----END [A-Z0-9 ]+-----", path.read_bytes())
    return b"".join(block + b"\n" for block in blocks)


def _unused(config: Config, secrets: Secrets, app: bytes) -> tuple[str, ...]:
    """The folders of optional features. Bytecode spells out every name that the app imports."""
    wanted = {
        "firmware/panel/": config["panel"],
        "firmware/parts/": config["parts"],
        "chipmcp/client/": b"client" in app,
        "chipmcp/serial/": config["usb_serial"] or b"serial" in app,
        "chipmcp/websocket/": config["websocket"] or "dial_url" in secrets or b"websocket" in app,
    }
    return tuple(folder for folder, is_wanted in wanted.items() if not is_wanted)
