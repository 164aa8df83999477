import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chipmcp_tools.errors import UserError
from chipmcp_tools.project import load_config
from chipmcp_tools.project.chips import CHIPS
from chipmcp_tools.project.parts import check_parts
from chipmcp_tools.project.parts.settings import milliseconds
from chipmcp_tools.project.pins import Pins

PUMP = '[parts.pump]\ntype = "switch"\npin = 26\n'
TYPES = "switch button pwm servo neopixel analog dht ds18x20 i2c".split()
KEYS = """description max_on confirm interlock min_interval interval threshold active_low pull
debounce frequency min_angle max_angle min_us max_us count rgbw scale offset unit decimals model
pin sda min max only_if min_off interlock_wait restore states bad""".split()


@pytest.fixture
def load(tmp_path):
    def load(text, chip="esp32"):
        (tmp_path / "device.toml").write_text(text)
        return load_config(tmp_path, chip)["parts"]

    return load


def part(type, rest="", pin=32):
    return f'[parts.x]\ntype = "{type}"\npin = {pin}\n{rest}'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("parts = 3", "a table of its own"),
        ('[[parts]]\ntype = "switch"', "a table of its own"),
        ('[parts]\ntype = "switch"', "must be under a part"),
        ('[parts."my pump"]', "needs another name"),
        ("[parts.temperature]", "the chip has that sensor"),
        (PUMP + '[parts.PUMP]\ntype = "switch"\npin = 27', "parts.pump is given twice"),
        ("[parts.x]\npin = 4", "parts.x.type is missing. Choose from: aht20, analog"),
        (part("swich"), "Did you mean switch?"),
        (part("dht22"), "Did you mean dht?"),
        (part("_guards"), "is unknown"),
        (part("../system"), "is unknown"),
        ('[parts.x]\ntype = "switch"', "parts.x.pin is missing"),
        ('[parts.x]\ntype = "switch"\npins = 4', "parts.x.pin is missing, but there is 'pins'"),
        (PUMP + "confim = true", "unknown key 'parts.pump.confim'. Did you mean confirm?"),
        (PUMP + 'maxon = "3s"', "Did you mean max_on?"),
        (PUMP + "panel = false", "unknown key 'parts.pump.panel'"),
        (PUMP + 'confirm = "true"', "true or false"),
        (PUMP + "max_on = 30", "with its unit"),
        (PUMP + 'max_on = "30"', "with its unit"),
        (PUMP + 'max_on = "1,5s"', "with its unit"),
        (PUMP + 'max_on = "0s"', "from 100ms to 72h"),
        (PUMP + 'max_on = "73h"', "from 100ms to 72h"),
        (PUMP + 'min_off = "73h"', "from 100ms to 72h"),
        (PUMP + 'minoff = "5m"', "Did you mean min_off?"),
        (PUMP + 'interlock_wait = "1s"', "needs an interlock"),
        (PUMP + "restore = true\nconfirm = true", "cannot go with confirm"),
        (PUMP + 'only_if = ""', "only_if is no condition. Write PART OP VALUE"),
        (PUMP + "only_if = true", "must be text"),
        (PUMP + 'only_if = "tank == false"', "There is no part tank. The parts are: pump"),
        (PUMP + 'only_if = "pump == false"', "other parts than pump itself"),
        (PUMP + 'only_if = "x.wet < 3"\n' + part("dht"), "It has: humidity, value"),
        (PUMP + 'only_if = "x < 3"\n' + part("button"), "write == true or == false"),
        (part("button", 'states = ["full"]'), "must be two names"),
        (part("button", 'states = ["a", "A"]'), "must be two names"),
        (part("button", 'bad = "empty"'), "one of its states: released, pressed"),
        (part("analog", 'states = ["a", "b"]'), "unknown key"),
        (PUMP + "interlock = true", "must name a group"),
        (PUMP + 'interlock = "a"\n' + part("pwm", 'interlock = "b"'), "no other part is in"),
        (PUMP + f'description = "{"a" * 201}"', "at most 200"),
        (PUMP + part("button", pin=26), "used twice: parts.pump.pin"),
        ("[pins]\nspeaker = 26\n" + PUMP, "used twice: pins.speaker"),
        (part("switch", pin=34), "input-only"),
        (part("dht", pin=34), "input-only"),
        (part("switch", pin=6), "flash"),
        (part("analog", pin=26), "use GPIO 32 to 39"),
        (part("analog", "scale = 0"), "must not be 0"),
        (part("analog", "scale = nan"), "must be a number"),
        (part("analog", "scale = 1e-50"), "scale leaves too narrow a range"),
        (part("analog", "offset = 1e6"), "the chip's numbers have 7 digits"),
        (part("analog", "min = 2\nmax = 1"), "max must be above min"),
        (part("analog", "min = 2\nmax = 2.00000001"), "max must be above min"),
        (part("analog", "min = 20"), "min is out of reach: 0 to 3.3 V reads as 0 to 3.3"),
        (part("analog", "max = -1"), "max is out of reach"),
        (part("servo", "min_angle = 179.999999"), "must be above min_angle"),
        (part("servo", "min_angle = 179.9999"), "too narrow a range"),
        (part("switch", "active_low = true", pin=12), "GPIO 12"),
        (part("ds18x20", pin=12), "GPIO 12"),
        (part("analog", "threshold = -1"), "must be a number from 0"),
        (part("analog", 'max_on = "3s"'), "unknown key"),
        (part("button", pin=34), "no resistor inside"),
        (part("button", "confirm = true"), "unknown key"),
        (part("dht", "model = 21"), "one of: 11, 22"),
        (part("servo", "min_angle = 200"), "must be above min_angle"),
        (part("servo", "min_us = 2000"), "must differ"),
        (part("neopixel", "count = 0"), "from 1 to 1024"),
        ('[parts.x]\ntype = "i2c"\nsda = 4\nscl = 4', "used twice"),
        ('pins.screen = {sda=4, scl=5}\n[parts.x]\ntype = "i2c"\nsda = 5\nscl = 4', "used twice"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(UserError) as refusal:
        load(text)
    assert message in str(refusal.value) and "\n" not in str(refusal.value)


def test_the_chips_pwm_is_not_overbooked(load):
    def dimmers(*frequencies):
        lines = [
            f'p{pin} = {{ type = "pwm", pin = {pin}, frequency = {hertz} }}'
            for pin, hertz in enumerate(frequencies)
        ]
        return "\n".join(["pins.backlight = 10", "[parts]", *lines])

    assert len(load(dimmers(10, 20, 30, 5000, 5000), "esp32c3")) == 5
    with pytest.raises(UserError, match="parts.p5 .* only 6 PWM outputs"):
        load(dimmers(*[50] * 6), "esp32c3")
    with pytest.raises(UserError, match="parts.p3 .* only 4 PWM frequencies"):
        load(dimmers(10, 20, 30, 40), "esp32c3")


@pytest.mark.parametrize(
    ("chip", "least"),
    [("esp32", 1), ("esp32s2", 1), ("esp32s3", 10), ("esp32c3", 10), ("esp32c6", 2)],
)
def test_a_frequency_below_the_chips_least_is_refused(load, chip, least):
    assert load(part("pwm", f"frequency = {least}", pin=4), chip)
    with pytest.raises(UserError, match=f"frequency must be .* {least} "):
        load(part("pwm", f"frequency = {least - 1}", pin=4), chip)


def test_an_analog_part_states_its_own_range(load):
    (soil,) = load(part("analog", 'scale = -62.5\noffset = 175\nmin = 0\nmax = 100\nunit = "%"'))
    assert "Read x, 0 to 100 %." == soil["tools"][0]["description"]


def test_numbers_have_no_more_digits_than_the_chip_holds(load):
    (gauge,) = load(part("analog", "scale = 1234.56789\ndecimals = 6"))
    assert (gauge["settings"]["scale"], gauge["settings"]["decimals"]) == (1234.568, 3)


@pytest.mark.parametrize(
    ("type", "off"),
    [
        ("switch", {"on": False}),
        ("pwm", {"percent": 0}),
        ("servo", {"hold": False}),
        ("neopixel", {"red": 0, "green": 0, "blue": 0}),
    ],
)
def test_an_outputs_tool_declares_what_says_off(load, type, off):
    (output,) = load(part(type))
    arguments = output["tools"][1]["arguments"]
    assert {name: options["off"] for _, name, _, options in arguments if "off" in options} == off


def test_letter_case_and_spaces_change_nothing(load):
    tidy = PUMP + 'max_on = "90s"\ninterlock = "a"\n' + part("pwm", 'interlock = "a"')
    typed = '[parts.Pump]\nType = " Switch"\nPIN = 26\nMax_On = "1 Min 30 s"\ninterlock = "A "\n'
    assert load(typed + part("PWM", 'interlock = ["a"]')) == load(tidy)


def test_a_description_stays_text(load):
    (pump,) = load(PUMP + "description = '{id} %s \"x\"'\nconfirm = true")
    assert pump["question"] == 'Switch on pump? {id} %s "x"'


def test_a_description_may_hold_any_script(load):
    (pump,) = load(PUMP + 'description = "Zoe\\u0308 \\U0001F469\\u200D\\U0001F33E"')
    assert "Zo\u00eb \U0001f469\u200d\U0001f33e" in pump["tools"][0]["description"]


@settings(derandomize=True)
@given(st.integers(0, 99), st.integers(0, 999), st.integers(0, 999), st.sampled_from(["", " "]))
def test_durations_add_up(hours, seconds, rest, gap):
    text = f"{hours}{gap}h{gap}{seconds}.{rest:03}{gap}s"
    assert milliseconds(text) == hours * 3_600_000 + seconds * 1000 + rest


VALUES = st.one_of(
    st.booleans(),
    st.integers(-2, 3000),
    st.floats(),
    st.text("019.msh-", max_size=5),
    st.lists(st.text(max_size=1) | st.integers(), max_size=2),
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(TYPES), st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=2))
def test_any_table_is_accepted_or_refused_in_words(type, values):
    wiring = {"sda": 4, "scl": 5} if type == "i2c" else {"pin": 32}
    try:
        (config,) = check_parts({"x": {"type": type} | wiring | values}, Pins(CHIPS["esp32"]))
    except UserError as error:
        assert "parts.x." in str(error)
    else:
        assert config["type"] == type
