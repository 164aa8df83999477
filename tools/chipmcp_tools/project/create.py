"""Creates whatever a project lacks. Nothing that exists is replaced."""

import re
import sys
import unicodedata
from pathlib import Path
from string import Template

import typer

from chipmcp.base.memory import CHIP_BODY
from chipmcp_tools.errors import UserError
from chipmcp_tools.project import secrets as store
from chipmcp_tools.project.config import DEFAULT_NAME, Config
from chipmcp_tools.project.secrets import Secrets

TEMPLATES = Path(__file__).parent / "templates"
WIFI = ("wifi_ssid", "wifi_password")


def name_for(folder: Path) -> str:
    """A new project's name: its folder's, as a host name."""
    letters = unicodedata.normalize("NFKD", folder.resolve().name).encode("ascii", "ignore")
    words = re.findall("[a-z0-9]+", letters.decode().lower())
    return "-".join(words)[:32].rstrip("-") or DEFAULT_NAME


def create_files(folder: Path, name: str | None = None, chip: str | None = None) -> None:
    """Write device.toml and app.py, where they are missing."""
    device = Template((TEMPLATES / "device.toml").read_text()).substitute(
        name=name or name_for(folder),
        chip=f'chip = "{chip}"' if chip else '# chip = "esp32"',
        body=CHIP_BODY,
    )
    for file, text in {"device.toml": device, "app.py": (TEMPLATES / "app.py").read_text()}.items():
        _create(folder / file, text)


def create_test(folder: Path) -> None:
    """Write the test of a new project's app.py, unless the app is the user's own."""
    if (folder / "app.py").read_bytes() == (TEMPLATES / "app.py").read_bytes():
        _create(folder / "test_app.py", (TEMPLATES / "test_app.py").read_text())


def _create(path: Path, text: str) -> None:
    if not path.exists():
        path.write_text(text)
        print(f"Created {path}")


def complete_secrets(
    folder: Path, config: Config, on_board: Secrets | None = None, need_wifi: bool = True
) -> Secrets:
    """Return the secrets, after saving a token and a network if the file lacks them.

    They come from the environment, else the board, else a new token and a question.
    """
    on_board = on_board or {}
    secrets = store.load_secrets(folder)
    secrets.setdefault("token", on_board.get("token") or store.new_token())
    if "wifi_ssid" not in secrets and not config["usb_serial"]:
        if "wifi_ssid" in on_board:
            secrets = {key: on_board[key] for key in on_board if key.startswith(WIFI)} | secrets
        elif need_wifi or sys.stdin.isatty():
            secrets |= _ask_for_wifi(secrets, need_wifi)
    if "wifi_ssid" in secrets and config["setup_page"]:
        secrets.setdefault(
            "setup_password", on_board.get("setup_password") or store.new_setup_password()
        )
    stored = store.stored_secrets(folder)
    missing = {key: secrets[key] for key in secrets if key not in stored and key != "format"}
    if stored.get("wifi_ssid") not in (None, secrets.get("wifi_ssid")):
        missing.pop("wifi_password", None)  # it belongs to the environment's network
    if missing:
        store.save_secrets(folder, missing)
        print(f"Saved {', '.join(missing)} in {folder / store.FILE}")
    store.protect(folder)
    return secrets


def _ask_for_wifi(secrets: Secrets, required: bool) -> Secrets:
    try:
        name = typer.prompt(
            "Wi-Fi network (2.4 GHz)" if required else "Wi-Fi network (2.4 GHz; Enter to skip)",
            default=None if required else "",
            show_default=False,
        )
        password = secrets.get("wifi_password", "")
        if name and not password:
            password = typer.prompt(
                "Wi-Fi password (Enter for an open network)",
                default="",
                show_default=False,
                hide_input=sys.stdin.isatty(),
            )
    except typer.Abort:
        print()
        raise UserError(
            f"no Wi-Fi network was given. Set wifi_ssid and wifi_password in {store.FILE}, "
            "or CHIPMCP_WIFI_SSID and CHIPMCP_WIFI_PASSWORD in the environment."
        ) from None
    answers = zip(WIFI, (name, password), ("the network's name", "the password"))
    return {key: store.checked(key, value, origin) for key, value, origin in answers if value}
