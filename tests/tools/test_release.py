import gzip
import json

import pytest

from chipmcp_tools.errors import UserError
from chipmcp_tools.release import panel
from support.deploy import SECRETS, Project, app_with, files_of, make_certificate, modules_of

OURS = ("chipmcp/", "firmware/")


def test_a_release_holds_bytecode_and_nothing_else_from_the_project(tmp_path):
    project = Project(tmp_path, app_py="import time, used\n" + app_with("x"), secrets_toml=SECRETS)
    project.write("used.py", "from drivers.lamp import PIN")
    project.write("unused.py", "")
    (project.folder / "drivers").mkdir()
    project.write("drivers/__init__.py", "")
    project.write("drivers/lamp.py", "PIN = 4")
    assert set(files_of(project)) == {
        *("boot.py", "main.py", "slot", "a/config.json", "a/secrets.json"),
        *("a/archive.mpy", "a/modules.bin", "a/sources.txt", "a/panel.html.gz"),
    }
    modules = modules_of(project)
    assert {path for path in modules if not path.startswith(OURS)} == {
        *("app.mpy", "used.mpy", "drivers/__init__.mpy", "drivers/lamp.mpy"),
    }
    assert not [path for path in modules if "cpython" in path or "firmware/parts/" in path]


def test_a_module_that_the_firmware_would_hide_is_refused(tmp_path):
    with pytest.raises(UserError, match="Rename your archive.py"):
        files_of(Project(tmp_path, app_py="import archive", archive_py=""))


def test_the_panel_is_gzipped_without_a_date_and_only_when_wanted(tmp_path):
    project = Project(tmp_path)
    page = files_of(project)["a/panel.html.gz"]
    assert gzip.decompress(page) == panel.joined("page").encode()
    assert page[4:8] == bytes(4)
    project.write("device.toml", "panel = false")
    assert not [path for path in files_of(project) if "html" in path]


def test_certificates_travel_with_the_config_that_names_them(tmp_path):
    project = Project(
        tmp_path, device_toml='dial_ca = "ca.pem"\n[tls]\ncert = "board.pem"\nkey = "board.key"'
    )
    make_certificate(project.folder)
    make_certificate(project.folder, "ca")
    authority = project.read("ca.pem")
    project.write("ca.pem", "subject=CN=ca\n" + authority)
    files = files_of(project)
    config = json.loads(files["a/config.json"])
    assert files["a/" + config["dial_ca"]].decode() == authority
    assert files["a/" + config["tls"]["key"]].decode() == project.read("board.key")


def test_dialling_out_over_tls_needs_an_authority(tmp_path):
    with pytest.raises(UserError, match="needs dial_ca"):
        files_of(Project(tmp_path, secrets_toml='dial_url = "wss://example.com/mcp?token=1"'))


@pytest.mark.parametrize(
    ("folder", "files"),
    [
        ("client", {"app_py": "from chipmcp.client import Client"}),
        ("client", {"app_py": "from chipmcp import client"}),
        ("serial", {"device_toml": "usb_serial = true"}),
        ("serial", {"app_py": "from chipmcp import serial"}),
        ("websocket", {"device_toml": "websocket = true"}),
        ("websocket", {"app_py": "from chipmcp import websocket"}),
        ("websocket", {"secrets_toml": 'dial_url = "ws://example.com"'}),
    ],
)
def test_optional_features_are_shipped_when_used(tmp_path, folder, files):
    entry = f"chipmcp/{folder}/__init__.mpy"
    assert entry in modules_of(Project(tmp_path / "with", **files))
    assert entry not in modules_of(Project(tmp_path / "without"))


def test_only_the_drivers_in_use_are_shipped_and_no_schema(tmp_path):
    project = Project(tmp_path, device_toml='[parts.pump]\ntype = "switch"\npin = 26')
    assert [path for path in modules_of(project) if "/types/" in path] == [
        "firmware/parts/types/switch/driver.mpy"
    ]
