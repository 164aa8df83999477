"""A release: every file that one version of the firmware needs, and nothing else."""

import json
import re
from pathlib import Path
from typing import Any

from chipmcp_tools import bytecode, sources
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.app import compile_app
from chipmcp_tools.project.config import Config
from chipmcp_tools.project.secrets import Secrets
from chipmcp_tools.release import alerts, archive, mqtt, panel, parts, routines
from chipmcp_tools.release.code import compile_release
from chipmcp_tools.release.joining import TABLE

Files = dict[str, bytes]

LOADER = "archive.mpy"


def board_files(config: Config, secrets: Secrets, project: Path) -> Files:
    """Every file of a freshly deployed board, by its path from the board's root."""
    release = release_files(config, secrets, project)
    return start_files("a") | {f"a/{name}": content for name, content in release.items()}


def start_files(slot: str) -> Files:
    """The files at the board's root that start the release in the folder `slot`."""
    scripts = {name: (sources.DEVICE / name).read_bytes() for name in ("main.py", "boot.py")}
    return {"slot": slot.encode()} | scripts


def release_files(config: Config, secrets: Secrets, project: Path) -> Files:
    """The files in one release's folder, by name."""
    app, files = own_files(config, secrets, project)
    code = compile_release(config, secrets, app, b"".join(files.values()))
    return files | {
        LOADER: bytecode.compile_file(sources.DEVICE / "archive.py", "archive"),
        archive.NAME: archive.pack(code.modules),
        TABLE: code.table.encode(),
    }


def own_files(config: Config, secrets: Secrets, project: Path) -> tuple[Files, Files]:
    """The user's compiled modules, and the release's data. Any mistake of theirs shows here."""
    app = compile_app(project, config["parts"])
    return app, _data_files(config | {"app": "app.mpy" in app}, secrets, project)


def _data_files(config: Config, secrets: Secrets, project: Path) -> Files:
    """`config` is a copy, which this turns into the board's."""
    files = panel.files(config, secrets)
    if config["public"]:
        secrets = {key: value for key, value in secrets.items() if not key.endswith("token")}
    if not config["setup_page"]:
        secrets = {key: value for key, value in secrets.items() if key != "setup_password"}
    if secrets.get("dial_url", "").startswith("wss:") and not config["dial_ca"]:
        raise UserError("a wss:// dial_url needs dial_ca in device.toml, to verify the endpoint.")
    if tls := config["tls"]:
        config["tls"] = {"cert": "tls.crt", "key": "tls.key"}
        files |= {name: pem(project / tls[key]) for key, name in config["tls"].items()}
    secrets = alerts.with_login(secrets)
    files |= alerts.default_authorities(config, secrets)
    for key in "dial_ca", "mqtt_ca", "alert_ca":
        if authority := config[key]:
            config[key] = f"{key}.crt"
            files[config[key]] = pem(project / authority)
    if "mqtt_url" in secrets:
        config["mqtt"] = mqtt.options(config, secrets)
    config["parts"], part_files = parts.pack(
        config["parts"], config["panel"], bool(config["routines"])
    )
    config["routines"], routine_files = routines.pack(config["routines"])
    files |= part_files | routine_files
    return files | {"config.json": json_file(config), "secrets.json": json_file(secrets)}


def json_file(value: Any) -> bytes:
    # Not ASCII escapes: MicroPython would read an emoji's surrogate pair as two characters.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode()


def pem(path: Path) -> bytes:
    """A file's PEM blocks, without the notes that tools write between them."""
    blocks = re.findall(rb"(?s)-----BEGIN .*?-----END [A-Z0-9 ]+-----", path.read_bytes())
    return b"".join(block + b"\n" for block in blocks)
