"""The modules of a release: the library, the firmware and the app, less what it does not use."""

from pathlib import PurePosixPath
from typing import NamedTuple

from chipmcp_tools.cache import remembered
from chipmcp_tools.project.config import Config
from chipmcp_tools.project.secrets import Secrets
from chipmcp_tools.release import names
from chipmcp_tools.release.joining import compile_joined

_PART_TYPES = PurePosixPath("firmware/parts/types")


class Code(NamedTuple):
    modules: dict[str, bytes]  # the .mpy files, by path
    table: str  # which leads a traceback back to the source


def compile_release(config: Config, secrets: Secrets, app: dict[str, bytes], data: bytes) -> Code:
    """`app` is the user's .mpy files, and `data` all that the release holds besides code."""
    app_code = b"".join(app.values())
    http = "wifi_ssid" in secrets or not config["usb_serial"]
    ours, joined = remembered(compile_joined, http)
    unused = _unused_features(config, secrets, app_code) + _unused_part_types(config, ours)
    used = {path: code for path, code in ours.items() if not path.startswith(unused)}
    used, numbered = names.economise(used, app_code, data)
    return Code(used | app, numbered + joined)


def _unused_features(config: Config, secrets: Secrets, app: bytes) -> tuple[str, ...]:
    """The folders of optional features. Bytecode spells out every name that the app imports."""
    wanted = {
        "firmware/panel/": config["panel"],
        "firmware/network/portal": config["setup_page"] and "wifi_ssid" in secrets,
        "firmware/builtin/": config["builtin_tools"],
        "firmware/sample_questions": config["builtin_tools"],
        "chipmcp/core/raw_schema": config["builtin_tools"] or bool(app),
        "firmware/remote/": "wifi_ssid" in secrets,
        "firmware/remote/files": config["network_deploy"],
        "firmware/remote/receiver": config["network_deploy"],
        "firmware/parts/": config["parts"],
        "firmware/routines/": config["routines"],
        "firmware/history/": config["parts"] or "alert_url" in secrets,
        "firmware/alerts/": config["parts"] or "alert_url" in secrets,
        "firmware/alerts/delivery": "alert_url" in secrets,
        "chipmcp/stdio/": b"stdio" in app,
        "chipmcp/client/": b"client" in app,
        "chipmcp/mqtt/": "mqtt_url" in secrets or b"mqtt" in app,
        "chipmcp/serial/": config["usb_serial"] or b"serial" in app,
        "chipmcp/websocket/": config["websocket"] or "dial_url" in secrets or b"websocket" in app,
    }
    return tuple(folder for folder, is_wanted in wanted.items() if not is_wanted)


def _unused_part_types(config: Config, ours: dict[str, bytes]) -> tuple[str, ...]:
    used = {part["type"] for part in config["parts"]}
    folders = {PurePosixPath(path).parent for path in ours}
    types = (folder for folder in folders if folder.parent == _PART_TYPES)
    return tuple(f"{folder}/" for folder in types if folder.name not in used)
