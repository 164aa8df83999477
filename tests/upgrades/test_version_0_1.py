"""A project that was written for version 0.1.0 runs today.

Its `boards.json` is in test_registry.py, and a board that it deployed in test_deploy.py.
"""

import json
from pathlib import Path

from chipmcp_tools.project.secrets import save_secrets, stored_secrets
from support.parts import accepted, refused
from support.sim import simulator

SAMPLES = Path(__file__).parent / "version_0_1"
STATE = {"rgb": [9, 8, 7], "brightness": 80, "volume": 73, "theme": "dark", "hsv": [30, 22, 4]}
SECRETS = r"""# Keep this file to yourself.
format = 1
wifi_ssid = "Büro \"2\""
wifi_password = 'a\b"c 12345'
token = "819655b1e32c2fca720fff10a8032e51"
read_token = "d42dc2ac5ff6e7af79512af21fb11485"
dial_url = ""
"""
WINE = '[parts.wine]\ntype = "tmp102"\nsda = 21\nscl = 22\naddress = 0x49\n'
SCHEMA = """
def describe(part):
    part.pin("sda", "output")
    part.pin("scl", "output")
    part.integer("address", 0x48, 0x48, 0x4B)
    part.sensor("the temperature at {id}, -40 to 125", "°C", threshold=0.2)
"""
DRIVER = """
from machine import Pin, SoftI2C

def connect(sda, scl, address):
    bus = SoftI2C(sda=Pin(sda), scl=Pin(scl))

    def sample():
        high, low = bus.readfrom_mem(address, 0, 2)
        return {"value": (high - 256 if high > 127 else high) + low / 256}

    return sample
"""


def test_its_settings_its_app_and_its_saved_state(tmp_path):
    files = {path.name: path.read_bytes() for path in SAMPLES.glob("*.*")}
    (tmp_path / "board").mkdir()
    (tmp_path / "board/state.json").write_text(json.dumps(STATE | {"format": 1}))
    with simulator(tmp_path, files=files, heap="1m") as sim:  # its body limit needs PSRAM
        wire = sim.wire("/shed")
        status = wire.read_json("device://status")
        status["rgb"] = [status["rgb"][each] for each in ("red", "green", "blue")]
        assert {key: status[key] for key in STATE} == STATE
        for part in "pump lamp vent strip tank_empty soil air water bus".split():
            assert accepted(wire, f"{part}_read")["uri"] == f"device://sensors/{part}"
        assert accepted(wire, "lamp_set", percent=40)["value"] == 40
        assert accepted(wire, "vent_set", angle=90, hold=True)["value"] == 90
        assert accepted(wire, "strip_set", red=1, green=2, blue=3, pixel=1)["value"] is True

        assert wire.text("greet", name="Ada") == "Hello, Ada!"
        assert "too hot" in refused(wire, "set_level", level=100)
        assert wire.read_json("lamp://sensors/lux") == {"value": 3}
        assert json.loads(wire.text("relay")) == [False, "level=40"]
        assert "blinking" in sim.console() and "Traceback" not in sim.console()


def test_its_secrets_stay_when_a_deploy_adds_one(tmp_path):
    (tmp_path / "secrets.toml").write_text(SECRETS, encoding="utf-8")
    save_secrets(tmp_path, {"deploy_key": "f" * 64})
    assert stored_secrets(tmp_path) == {
        "wifi_ssid": 'Büro "2"',
        "wifi_password": 'a\\b"c 12345',
        "token": "819655b1e32c2fca720fff10a8032e51",
        "read_token": "d42dc2ac5ff6e7af79512af21fb11485",
        "deploy_key": "f" * 64,
    }


def test_its_own_type_runs_once_its_halves_are_two_files(tmp_path):
    files = {"parts/tmp102/schema.py": SCHEMA, "parts/tmp102/driver.py": DRIVER}
    with simulator(tmp_path, WINE, files=files, before=["i2c add 0x49"]) as sim:
        assert accepted(sim.wire(), "wine_read")["value"] == 0
