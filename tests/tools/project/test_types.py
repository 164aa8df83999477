"""What the sensors' schemas and a project's own types accept, before any board is touched."""

import pytest

from chipmcp_tools.errors import UserError
from chipmcp_tools.project import load_config
from chipmcp_tools.project.app import app_sources

BUS = "sda = 21, scl = 22"
SCHEMA = 'def describe(part):\n    part.pin("pin", "input")\n    part.sensor("{id}")\n'


def parts(folder, *tables, top="", files=None, chip="esp32"):
    """The config of the parts a, b and so on."""
    lines = [f"{id} = {{ {table} }}" for id, table in zip("abcdefghij", tables)]
    for name, text in (
        {"device.toml": "\n".join([top, "[parts]", *lines])} | (files or {})
    ).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return load_config(folder, chip)["parts"]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (
            [f'type = "sht3x", {BUS}', f'type = "sht4x", {BUS}'],
            "parts.b.address is 0x44, which parts.a has too. Wire this chip for 0x45 or 0x46",
        ),
        ([f'type = "aht20", {BUS}'] * 2, "Give this chip other pins"),
        ([f'type = "bme280", {BUS}, address = 76'], "must be 0x76 or 0x77"),
        ([f'type = "bme280", {BUS}, address = "0x76"'], "without quotes"),
        ([f'type = "i2c", {BUS}, address = 0x76'], "unknown key"),
        ([f'type = "aht20", {BUS}', 'type = "bh1750", sda = 22, scl = 21'], "used twice"),
        ([f'type = "aht20", {BUS}', 'type = "bh1750", sda = 21, scl = 23'], "used twice"),
        ([f'type = "aht20", {BUS}', 'type = "switch", pin = 21'], "used twice"),
        (['type = "aht20", sda = 21'], "parts.a.scl is missing"),
        ([f'type = "ina219", {BUS}, shunt = 0'], "ohms"),
        (['type = "hcsr04", trigger = 4, echo = 13, empty = 80'], "parts.a.full is missing"),
        (['type = "hcsr04", trigger = 4, echo = 13, empty = 20, full = 80'], "less than empty"),
        (['type = "counter", pin = 4, scale = 0'], "above 0"),
        (['type = "encoder", a = 4, b = 34'], "GPIO 34 has no resistor"),
    ],
)
def test_a_mistake_is_named(tmp_path, tables, message):
    with pytest.raises(UserError, match=message):
        parts(tmp_path, *tables)


def test_a_chip_at_the_screens_address_is_refused(tmp_path):
    with pytest.raises(UserError, match="0x44, which pins.screen has too"):
        parts(tmp_path, f'type = "sht31", {BUS}', top=f"pins.screen = {{ {BUS}, address = 0x44 }}")


def test_an_address_is_free_again_on_another_bus(tmp_path):
    a, b = parts(tmp_path, f'type = "SHT31", {BUS}', 'type = "sht40", sda = 18, scl = 19')
    assert (a["type"], b["type"]) == ("sht3x", "sht4x")
    assert a["settings"]["address"] == b["settings"]["address"]


def test_counters_beyond_the_chips_own_use_callbacks(tmp_path):
    counters = [f'type = "counter", pin = {pin}' for pin in range(4, 9)]
    units = [part["settings"]["counter"] for part in parts(tmp_path, *counters, chip="esp32s3")]
    assert units == [3, 2, 1, 0, None]


def test_an_own_type_brings_its_modules_and_replaces_a_built_in_one(tmp_path):
    files = {
        "parts/Counter/schema.py": SCHEMA,
        "parts/Counter/driver.py": "import library\nfrom .tables import connect",
        "parts/Counter/tables.py": "",
        "parts/unused/driver.py": "not even Python",
        "library.py": "",
    }
    config = parts(tmp_path, 'type = "counter", pin = 4', files=files)
    assert config[0]["settings"] == {"pin": 4}
    assert app_sources(tmp_path, config) == {
        "firmware/parts/types/counter/driver.py": "parts/Counter/driver.py",
        "firmware/parts/types/counter/tables.py": "parts/Counter/tables.py",
        "library.py": "library.py",
    }


@pytest.mark.parametrize(
    ("schema", "driver", "message"),
    [
        (SCHEMA, None, "parts/mine/driver.py is missing"),
        (None, "", "parts/mine/schema.py is missing"),
        ("", "", "schema.py needs `def describe"),
        ("\ndef describe(", "", "parts/mine/schema.py, line 2"),
        (SCHEMA.replace("sensor", "senser"), "", "parts/mine/schema.py, line 3: AttributeError"),
        (SCHEMA.partition("    part.sensor")[0], "", "must end with part.sensor"),
        (SCHEMA, "\n\nif", "parts/mine/driver.py, line 3"),
        (SCHEMA, "def connect(gpio): ...", "driver.py, line 1: connect takes gpio.* gets pin"),
        (SCHEMA, "def open(pin): ...", "driver.py needs `def connect"),
    ],
)
def test_a_mistake_in_an_own_type_is_named(tmp_path, schema, driver, message):
    files = {"parts/mine/schema.py": schema, "parts/mine/driver.py": driver}
    files = {name: text for name, text in files.items() if text is not None}
    with pytest.raises(UserError, match=message):
        app_sources(tmp_path, parts(tmp_path, 'type = "mine", pin = 4', files=files))
