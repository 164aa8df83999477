import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from chipmcp_tools.project import load_config
from support.deploy import SECRETS, TOKEN, Project
from support.sim import simulator
from support.wire import text_of


def test_init_keeps_its_secrets_from_git_and_other_users(tmp_path):
    project = Project(tmp_path)
    project.write(".gitignore", "*.log")
    wifi = {"CHIPMCP_WIFI_SSID": 'Zoë\'s "café" 😀', "CHIPMCP_WIFI_PASSWORD": "a\\b 'c' $d"}
    output = project.succeeds("init", "--name", "Lamp", "--chip", "ESP32-C3", **wifi)

    secrets = tomllib.loads(project.read("secrets.toml"))
    assert [secrets["wifi_ssid"], secrets["wifi_password"]] == list(wifi.values())
    assert len(secrets["token"]) == 32
    assert secrets["token"] not in output
    assert (project.folder / "secrets.toml").stat().st_mode & 0o777 == 0o600
    device = tomllib.loads(project.read("device.toml"))
    assert (device["name"], device["chip"]) == ("lamp", "esp32c3")
    subprocess.run(["git", "init", "-q"], cwd=project.folder, check=True)
    seen = subprocess.check_output(["git", "status", "--short"], cwd=project.folder, text=True)
    assert seen.split()[1::2] == [".gitignore", "app.py", "device.toml", "test_app.py"]


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("Küche_Pump 2", "kuche-pump-2"),
        ("温室", "chipmcp"),
        ("x" * 31 + " y", "x" * 31),
    ],
)
def test_a_new_project_is_named_after_its_folder(tmp_path, folder, name):
    Project(tmp_path).succeeds("init", "--project", tmp_path / folder)
    assert load_config(tmp_path / folder)["name"] == name


def test_init_replaces_nothing(tmp_path):
    files = {"device_toml": 'name = "mine"', "app_py": "# mine", "secrets_toml": SECRETS}
    project = Project(tmp_path, **files)
    project.succeeds("init")
    assert [project.read(name) for name in ("device.toml", "app.py")] == list(files.values())[:2]
    assert project.read("secrets.toml").startswith(SECRETS)
    assert (project.folder / "secrets.toml").stat().st_mode & 0o777 == 0o600
    assert not (project.folder / "test_app.py").exists()
    assert project.succeeds("token") == TOKEN + "\n"


def test_bad_options_create_nothing(tmp_path):
    project = Project(tmp_path)
    assert "host name" in project.fails("init", "--name", 'x"\npublic = true')
    assert "not supported" in project.fails("init", "--chip", "rp2040")
    assert not list(project.folder.iterdir())


def test_the_templates_examples_are_valid_and_its_app_runs(tmp_path):
    project = Project(tmp_path)
    project.succeeds("init")
    text = project.read("device.toml")
    with simulator(tmp_path, toml=text, app=project.read("app.py")) as board:
        assert text_of(board.wire().call("greet", name="Ada")) == "Hello, Ada!"
        assert b"2048" in board.wire().post(" " * 2049).body

    project.write("device.toml", text + 'description = "Added at the end"')
    assert load_config(project.folder)["description"] == "Added at the end"

    enabled = re.sub(r"(?m)^# (?!dial_ca|cert|key|\[tls)(\w+ = |\[)", r"\1", text)
    project.write("device.toml", enabled)
    config = load_config(project.folder)
    assert config["pins"]["screen"]["sda"] == 21
    assert config["limits"]["body"] == 2048
    assert [part["id"] for part in config["parts"]] == ["pump", "air"]


def run_pytest(folder):
    command = [sys.executable, "-m", "pytest", "-q"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_the_test_that_init_writes_passes_until_the_app_is_broken(tmp_path):
    project = Project(tmp_path)
    project.succeeds("init")
    assert "1 passed" in run_pytest(project.folder)
    project.write("app.py", project.read("app.py").replace("greet(name", "greet(who"))
    assert "app.py, line 10: greet takes who" in run_pytest(project.folder)


def test_rotating_in_a_folder_with_no_project_creates_nothing(tmp_path):
    project = Project(tmp_path)
    assert "has no token" in project.fails("token", "--rotate", "--port", tmp_path / "none")
    assert not list(project.folder.iterdir())


def test_the_manuals_test_passes(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/simulator.md").read_text()
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_pump.py").write_text(re.search(r"(?s)```python\n(.*?)```", manual)[1])
    (tmp_path / "device.toml").write_text('parts.pump = { type = "switch", pin = 26 }')
    assert "1 passed" in run_pytest(tmp_path)
