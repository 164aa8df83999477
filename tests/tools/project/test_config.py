import codecs

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chipmcp_tools.errors import UserError
from chipmcp_tools.project import load_config
from chipmcp_tools.project.chips import CHIPS
from chipmcp_tools.project.config import KEYS
from chipmcp_tools.project.pins import Pins
from support.deploy import make_certificate

SAMPLE = """\
name = "lamp"
port = 8000
origins = ["https://app.example"]

[pins]
backlight = 4
rgb = [18, 19, 23]
screen = { sda = 21, scl = 22, height = 32 }

[limits]
body = 4096
"""


@pytest.fixture
def load(tmp_path):
    def load(text, chip=None):
        (tmp_path / "device.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path, chip)

    return load


def test_the_defaults_are_closed_and_wire_nothing(tmp_path):
    config = load_config(tmp_path)
    assert (config["name"], config["port"], config["path"]) == ("chipmcp", 80, "/mcp_server")
    assert not any(config[key] for key in ("public", "origins", "websocket", "usb_serial", "parts"))
    assert {key for key, value in config["pins"].items() if value} == {"neopixel_count"}


def test_settings_arrive_with_their_defaults(load):
    config = load(SAMPLE)
    assert (config["name"], config["port"], config["limits"]) == ("lamp", 8000, {"body": 4096})
    assert config["pins"]["rgb"] == [18, 19, 23]
    assert config["pins"]["screen"] == {
        "sda": 21,
        "scl": 22,
        "width": 128,
        "height": 32,
        "address": 60,
    }


@pytest.mark.parametrize(
    "variant",
    [
        codecs.BOM_UTF8 + SAMPLE.encode(),
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "  \n\n"),
        SAMPLE.upper().replace("8000", "8_000"),
        SAMPLE.replace("app.example", "app.example:443/"),
        "Format = 1\n" + SAMPLE,
    ],
)
def test_a_file_as_people_save_it_reads_the_same(load, variant):
    assert load(variant) == load(SAMPLE)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('nmae = "x"', "unknown key 'nmae'. Did you mean name?"),
        ("[pins]\nbacklite = 4", "'pins.backlite'. Did you mean backlight?"),
        ("[limits]\nbdy = 4", "'limits.bdy'. Did you mean body?"),
        ("[pins]\nport = 81", "port belongs above the first [table]"),
        ("backlight = 4", "backlight belongs under [pins]"),
        ('wifi_password = "x"', "wifi_password belongs in secrets.toml"),
        ("[limits]\nbody = 0", "limits.body must be a whole number from 1"),
        ("[limits]\nbody = 9000000", "body=9000000 is not a limit"),
        ("limits = 0", "limits must be a table"),
        ('name = "my lamp"', "name is a host name"),
        ('name = "a"\nName = "b"', "given twice"),
        ('port = "80"', "port must be a whole number from 1 to 65535, without quotes"),
        ("port = 65536", "port must be"),
        ("port = true", "port must be"),
        ('public = "false"', "public must be true or false"),
        ('path = "mcp"', "path must look like"),
        ('path = "/.well-known"', "path must look like"),
        ('origins = "https://a.example"', "origins must be a list"),
        ('origins = ["*"]', "origins must hold origins"),
        ('hosts = ["http://lamp"]', "hosts must hold names"),
        ('chip = "esp8266"', "'esp8266' is not supported"),
        ("pins = 4", "pins must be a table"),
        ('[pins]\nspeaker = "D4"', "must be a GPIO number such as 4, not 'D4'"),
        ("[pins]\nrgb = [4, 5]", "three pins"),
        ("[pins]\nrgb = [4, 5, 4]", "GPIO 4 is used twice"),
        ("[pins]\nbacklight = 48\nspeaker = 48", "used twice: pins.backlight has it too"),
        ("[pins]\nbacklight = 99", "GPIO 99 does not exist"),
        ("[pins.screen]\nsda = 21", "pins.screen.scl is missing"),
        ('[tls]\ncert = "gone.pem"\nkey = "k"', "tls.cert names 'gone.pem', which is not a file"),
        ('dial_ca = "device.toml"', "dial_ca must be a PEM certificate"),
        ("format = 2\nfuture = 1", "newer format"),
        ("name = lamp", "line 1"),
        ('format = "1"', "format must be 1, without quotes"),
        ("port = 80\nname = “lamp”", "curly quotes"),
        ("port =\xa080", "no-break space"),
        ("```toml\nport = 80\n```", "Remove the ```"),
        ('name = "lamp', "not valid TOML"),
        ('name = "é"'.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_is_named(load, text, complaint):
    with pytest.raises(UserError) as error:
        load(text)
    assert complaint in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("chip", "pin", "complaint"),
    [
        ("esp32", 24, "does not exist"),
        ("esp32", 6, "flash"),
        ("esp32", 34, "input-only"),
        ("esp32", 1, "serial console"),
        ("esp32s2", 46, "input-only"),
        ("esp32s2", 47, "does not exist"),
        ("esp32s3", 22, "does not exist"),
        ("esp32s3", 30, "flash"),
        ("esp32c3", 22, "does not exist"),
        ("esp32c3", 15, "flash"),
        ("esp32c3", 18, "serial console"),
        ("esp32c6", 24, "flash"),
        ("esp32c6", -1, "does not exist"),
    ],
)
def test_pins_are_checked_for_the_named_or_the_attached_chip(load, chip, pin, complaint):
    wiring = f"[pins]\nspeaker = {pin}"
    for text, attached in ((f'chip = "{chip}"\n{wiring}', None), (wiring, chip)):
        with pytest.raises(UserError, match=f"pins.speaker: GPIO {pin} .*{complaint}"):
            load(text, attached)


def test_wiring_for_any_one_chip_passes_until_the_chip_is_known(load):
    assert load("[pins]\nneopixel = 48")["pins"]["neopixel"] == 48


def test_the_named_chip_must_be_the_attached_one(load):
    assert load('chip = "ESP32-S3"', "esp32s3")
    with pytest.raises(UserError, match='is "esp32s3", but the board is "esp32"'):
        load('chip = "ESP32-S3"', "esp32")


def test_inputs_may_use_input_only_pins_and_voltages_need_the_first_adc():
    pins = Pins(CHIPS["esp32"])
    assert (pins.claim(34, "button", "input"), pins.claim(35, "soil", "analog")) == (34, 35)
    with pytest.raises(UserError, match="use GPIO 32 to 39"):
        pins.claim(4, "light", "analog")


def test_tls_needs_a_certificate_and_its_own_key(load, tmp_path):
    make_certificate(tmp_path, "one")
    make_certificate(tmp_path, "two")
    assert load('[tls]\ncert = "one.pem"\nkey = "one.key"')["port"] == 443
    with pytest.raises(UserError, match="its own, unencrypted key"):
        load('[tls]\ncert = "one.pem"\nkey = "two.key"')


VALUES = st.recursive(
    st.sampled_from(["1", "-1", "4", "1.5", "nan", "true", '""', '"a"', '"\\u0000"', "2020-01-01"]),
    lambda inner: (
        inner.map("[{}]".format)
        | st.builds(
            "{{ {} = {} }}".format, st.sampled_from(["rgb", "screen", "cert", "body"]), inner
        )
    ),
)


@settings(
    derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), max_examples=400
)
@given(key=st.sampled_from([*KEYS, "format"]), value=VALUES)
def test_any_value_gives_a_config_or_one_line(load, key, value):
    try:
        assert load(f"{key} = {value}")["format"] == 1
    except UserError as error:
        assert key in str(error)
        assert "\n" not in str(error)
