"""[routines] and `timezone` in device.toml, the parser, and local time against zoneinfo."""

import datetime
import json
import subprocess
from zoneinfo import ZoneInfo

import pytest
import tzlocal
from hypothesis import given, settings
from hypothesis import strategies as st

from chipmcp_tools import release, sources, toolchain
from chipmcp_tools.errors import UserError
from chipmcp_tools.project import load_config
from chipmcp_tools.project.routines import KEYS, parse
from chipmcp_tools.release.routines import zone_file

PUMP = '[parts.pump]\ntype = "switch"\npin = 26\nmax_on = "30s"\n'
WATER = '[routines.water]\nat = "06:00"\nset = "pump"\nto = { on = true, seconds = 20 }\n'
EPOCH = datetime.datetime(2000, 1, 1, tzinfo=datetime.UTC)
quick = settings(derandomize=True, max_examples=150, deadline=None)


def load(folder, text):
    (folder / "device.toml").write_bytes(text.encode())
    return load_config(folder)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (WATER, "routines need parts"),
        (PUMP + WATER + "cooldwn = 1", "Did you mean cooldown"),
        (PUMP + WATER.replace("06:00", "6am"), r"under \[routines.water\], at: Write a time"),
        (PUMP + WATER.replace("20 }", "40 }"), "to: .*seconds.* from 0.1 to 30"),
        (PUMP + WATER.replace('"pump"', '"pomp"'), "no output pomp. The outputs are: pump"),
        (PUMP + WATER + 'only_if = "soil < 3"', "only_if: There is no part soil"),
        (PUMP + WATER + WATER.replace("water", "Water"), "is given twice"),
        (PUMP + WATER.replace("water", '"two words"'), "name: Use 1 to 24"),
        (PUMP + WATER.replace("routines.water", "routines"), "must be a table"),
        (PUMP + "".join(WATER.replace("water", f"r{n}") for n in range(17)), "a board takes 16"),
        ('timezone = "new york"\n' + PUMP, 'such as "America/New_York"'),
    ],
)
def test_a_mistake_is_named_before_the_board_is_touched(tmp_path, text, advice):
    with pytest.raises(UserError, match=advice):
        load(tmp_path, text)


def test_a_file_as_people_write_it(tmp_path):
    clean = load(tmp_path, 'timezone = "Europe/Berlin"\n' + PUMP + WATER)["routines"]
    messy = "[routines.Water]\nAT = 06:00:00\nSet = 'pump'\nto = { On = true, seconds = 20 }\n"
    text = '\ufefftimezone = "europe/berlin"\n' + PUMP + messy
    assert load(tmp_path, text.replace("\n", "\r\n"))["routines"] == clean


def test_the_zone_is_the_computers_by_default(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Kolkata")
        tzlocal.reload_localzone()
        zone = load(tmp_path, PUMP)["routines"]["timezone"]
    tzlocal.reload_localzone()
    assert zone == "Asia/Kolkata"


def test_a_board_can_do_without_routines(tmp_path):
    files = release.release_files(load(tmp_path, "routines = false\n" + PUMP), {}, tmp_path)
    assert "zone.bin" not in files and b"self.routines.set" not in files["parts.bin"]


def plan(**keys):
    return parse("name", keys)


@quick
@given(st.integers(0, 300), st.integers(0, 99), st.integers(1, 999), st.sampled_from(["", " "]))
def test_durations_add_up(days, hours, seconds, gap):
    text = f"{days}{gap}d{gap}{hours}.5{gap}Hours{gap}{seconds}s"
    assert plan(every=text, notify="x") == {"every": days * 86400 + hours * 3600 + 1800 + seconds}


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.text("0129:., smhdon²-é", max_size=8),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.just("on"), values),
    max_leaves=3,
)


@quick
@given(st.sampled_from(["at", "every", "when"]), st.sampled_from(KEYS), VALUES)
def test_any_value_gives_a_plan_or_advice(trigger, key, value):
    usual = {"at": "06:00", "every": "1h", "when": "x"}
    try:
        made = plan(**{trigger: usual[trigger], "set": "pump", "to": {}, key: value})
    except ValueError as error:
        assert "invalid literal" not in str(error)
    else:
        assert all(0 <= minute < 1440 for minute in (*made.get("at", ()), made.get("ends", 0)))
        assert 0 < made.get("days", 1) < 128 and made.get("every", 1) > 0


RUNS = """
import json, sys
class archive: folder = ""
sys.modules["archive"] = archive
sys.path.append(%r)
import times
moment, found = %d, []
for _ in range(%d):
    moment = times.following({"at": (%d,)}, moment)
    found.append(moment)
print(json.dumps(found))
"""


@pytest.mark.parametrize(
    ("name", "year", "time"),
    [
        ("Europe/Berlin", 2027, datetime.time(2, 30)),
        ("America/New_York", 2060, datetime.time(1, 30)),
        ("Australia/Lord_Howe", 2034, datetime.time(2, 15)),  # half an hour, in the south
        ("America/Santiago", 2028, datetime.time(0, 0)),  # it changes at midnight
        ("Africa/Casablanca", 2027, datetime.time(2, 0)),  # by the moon, so with no yearly rule
        ("Pacific/Kiritimati", 2027, datetime.time(23, 59)),
    ],
)
def test_each_day_has_one_run_at_its_local_time(tmp_path, name, year, time):
    zone, first = ZoneInfo(name), datetime.date(year, 1, 1)
    expected = []
    for day in range(730):
        local = datetime.datetime.combine(first + datetime.timedelta(day), time)
        while (
            local.replace(tzinfo=zone).astimezone(datetime.UTC).astimezone(zone).time()
            != local.time()
        ):
            local += datetime.timedelta(minutes=1)  # it does not exist
        expected.append(int((local.replace(tzinfo=zone) - EPOCH).total_seconds()))
    (tmp_path / "zone.bin").write_bytes(zone_file(name))
    folder = str(sources.DEVICE / "firmware/routines")
    code = RUNS % (folder, expected[0] - 1, len(expected), time.hour * 60 + time.minute)
    output = subprocess.check_output([toolchain.micropython(), "-c", code], cwd=tmp_path)
    assert json.loads(output) == expected
