"""self.get_history and self.get_log, against what the test itself did to the board."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from support.parts import accepted, pulses, refused
from support.sim import simulator

HISTORY = "self.get_history"
START = datetime(2027, 3, 1, tzinfo=UTC)
PUMP = '[parts.pump]\ntype = "switch"\npin = 26\n'
PROBE = '[parts.probe]\ntype = "analog"\npin = 34\ninterval = "1m"\nunit = "%s"\nscale = 10\n'
OTHERS = """
[parts.lamp]
type = "pwm"
pin = 27
[parts.vent]
type = "servo"
pin = 25
[parts.air]
type = "sht4x"
sda = 21
scl = 22
interval = "1m"
"""
HEAD = "builtin_tools = false\n"
PROJECT = HEAD + PUMP + PROBE % "mm"


def iso(hours):
    return f"{START + timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}"


def board(tmp_path, toml=PROJECT, hours=0, **options):
    return simulator(tmp_path, toml, before=[f"clock {iso(hours)}"], **options)


def history(sim, part, hours, **more):
    return accepted(sim.wire(), HISTORY, part=part, hours=hours, **more)


def log(sim, **arguments):
    return json.loads(sim.wire().text("self.get_log", **arguments))


def probe(sim, value):
    sim.control(f"set probe {value / 10}")
    return accepted(sim.wire(), "probe_read")["value"]


def skip_to(sim, hours, step="5m"):
    sim.control(f"skip {iso(hours)} {step}")


def by_time(report):
    return {point["time"]: point for point in report["points"]}


@pytest.fixture(scope="module")
def morning(tmp_path_factory):
    """Three hours. The air is cold in the second, and its sensor fails for half of the third."""
    with board(tmp_path_factory.mktemp("morning"), PROJECT + OTHERS) as sim:
        wire = sim.wire()
        skip_to(sim, 1)
        sim.control("set air 3.5 90")
        wire.call("air_read"), wire.call("lamp_set", percent=40), wire.call("vent_set", angle=0)
        wire.call("pump_set", on=True, seconds=20)
        skip_to(sim, 2)
        wire.call("lamp_set", percent=0), wire.call("vent_set", angle=0, hold=False)
        sim.control("set air 21.5 45")
        sim.control("fail air")
        wire.call("air_read")
        skip_to(sim, 2.5)
        sim.control("fix air")
        wire.call("air_read")
        skip_to(sim, 3)
        yield sim


def test_a_sensor_has_its_extremes_its_mean_and_its_gap(morning):
    report = history(morning, "air", 24)
    assert (report["unit"], report["step_seconds"]) == ("°C", 1800)
    assert [report[name] for name in ("min", "max")] == pytest.approx([3.5, 21.5], abs=0.01)
    assert report["mean"] == pytest.approx((21.5 * 1.5 + 3.5) / 2.5, abs=0.1)
    means = [by_time(report)[iso(half / 2)]["mean"] for half in range(6)]
    assert means == pytest.approx([21.5, 21.5, 3.5, 3.5, means[4], 21.5], abs=0.1)
    gap = by_time(history(morning, "air", 2))[iso(2.25)]
    assert (gap["min"], gap["mean"], gap["max"], gap["missing_seconds"]) == (None, None, None, 300)
    assert by_time(report)[iso(2)]["missing_seconds"] == pytest.approx(1800, abs=20)
    assert "missing_seconds" not in by_time(report)[iso(1)] and "on_seconds" not in report


def test_each_field_has_a_history(morning):
    report = history(morning, "air", 4, field="humidity")
    assert report["fields"] == ["humidity", "value"]
    assert report["max"] == pytest.approx(90, abs=0.1)


@pytest.mark.parametrize("hours", [2.5, 24, 72, 168])
def test_an_output_has_its_time_on_over_any_span(morning, hours):
    (pulse,) = pulses(morning, 26)
    for part, seconds in ("pump", pulse), ("lamp", 3600), ("vent", 3600):
        report = history(morning, part, hours)
        assert report["on_seconds"] == pytest.approx(seconds, rel=0.005, abs=1.5)
        in_points = sum(point["on_seconds"] for point in report["points"])
        assert in_points == pytest.approx(report["on_seconds"], rel=0.005)
    assert history(morning, "lamp", hours)["max"] == 40


def test_the_text_is_the_same_result(morning):
    result = morning.wire().call(HISTORY, part="pump")
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"]


def test_a_mistake_says_what_would_do(morning):
    wire = morning.wire()
    assert "pump, probe, lamp" in refused(wire, HISTORY, part="pimp")
    assert "humidity, value" in refused(wire, HISTORY, part="air", field="wind")
    assert "168" in refused(wire, HISTORY, part="air", hours=1000)


def test_the_log_is_searched_by_part_and_by_age(morning):
    started, ended = log(morning, hours=24, part="pump")
    assert (
        started["action"] == "pump_set on=True seconds=20" and started["time"][:15] == iso(1)[:15]
    )
    assert (ended["kind"], ended["client"], ended["action"]) == ("event", "device", "pump off")
    assert log(morning, hours=1.5, part="pump") == []
    assert [each["arguments"] for each in log(morning, part="lamp", skip=1)] == [{"percent": 40}]


def test_the_newest_readings_count_at_once_on_cpython_too(tmp_path):
    with board(tmp_path, runtime="cpython") as sim:
        low, high = probe(sim, 5), probe(sim, 25)
        sim.until(lambda: history(sim, "probe", 1)["max"] == high)
        assert history(sim, "probe", 1)["min"] == low


def test_a_week_outlasts_deploys_and_matches_what_happened(tmp_path):
    values, state = [], tmp_path / "board"
    with board(tmp_path, state=state) as sim:
        for half_day in range(18):
            values.append(probe(sim, 5 + half_day * 7 % 19))
            skip_to(sim, 12 * half_day + 12, "1h")
    # The parts are in another order, and there are more.
    with board(tmp_path, HEAD + OTHERS + PROBE % "mm" + PUMP, 216.1, state=state) as sim:
        report = history(sim, "probe", 168)
    assert (report["start"], len(report["points"])) == (iso(48), 43)
    means = [point["mean"] for point in report["points"][:42]]
    assert means == pytest.approx([value for value in values[4:] for _ in range(3)], abs=0.02)
    assert report["mean"] == pytest.approx(sum(values[4:]) / 14, abs=0.02)
    assert report["missing_seconds"] == pytest.approx(360, abs=120)
    with board(tmp_path, HEAD + PROBE % "in", 217, state=state) as sim:
        assert len(history(sim, "probe", 168)["points"]) <= 1  # they would be wrong in this unit


def test_a_power_cut_costs_minutes_and_shows_as_a_gap_whenever_the_clock_returns(tmp_path):
    with board(tmp_path) as sim:
        first = probe(sim, 10)
        skip_to(sim, 0.75)
        sim.wire().modern().call("pump_set", on=True, seconds=5)
        skip_to(sim, 1 + 4 / 60, "1m")
        sim.control("ntp down")
        sim.reboot("blackout 4h")
        second = probe(sim, 20)
        sim.wire().call("pump_set", on=False)
        skip_to(sim, 8)
        undated = history(sim, "probe", 24)
        sim.control("ntp up")
        sim.until(lambda: sim.control("skip 1m") or history(sim, "probe", 1)["end"], 20)
        skip_to(sim, 9)
        sim.reboot()
        sim.until(lambda: history(sim, "probe", 1)["end"])
        report, actions = history(sim, "probe", 24), log(sim, part="pump")
    assert undated["end"] is None and (undated["min"], undated["max"]) == (first, second)
    assert any(point.get("missing_seconds", 0) >= 300 for point in undated["points"][1:])
    means = [by_time(report)[iso(half / 2)]["mean"] for half in range(17)]
    assert means[:2] == pytest.approx([first] * 2, abs=0.05) and means[3:10] == [None] * 7
    assert means[10:] == pytest.approx([second] * 7, abs=0.05)
    assert "missing_seconds" not in by_time(report)[iso(0.5)]
    assert [(each["client"], each["time"][11:15]) for each in actions] == [
        ("wire", "00:4"),
        ("device", "00:4"),
        ("unknown", "05:0"),
    ]


def test_a_clock_that_goes_back_counts_nothing_twice(tmp_path):
    with board(tmp_path) as sim:
        sim.wire().call("pump_set", on=True)
        skip_to(sim, 5, "15m")
        sim.control(f"clock {iso(2)}")
        skip_to(sim, 6, "15m")
        for hours in 4, 24, 168:
            report = history(sim, "pump", hours)
            recorded = report["seconds"] - report.get("missing_seconds", 0)
            assert min(hours, 4) * 3600 - 60 <= recorded <= 6 * 3600 + 60


def test_a_burst_is_saved_once_with_its_latest_call(morning):
    wire = morning.wire()
    for angle in range(10):
        wire.call("vent_set", angle=angle)
    unsaved = log(morning, hours=0.5, part="vent")
    morning.control("skip 11m")
    wire.call("vent_set", angle=0, hold=False)
    for entries in unsaved, log(morning, hours=0.5, part="vent")[:-1]:
        assert sum(each["repeats"] for each in entries) == 10 and len(entries) < 10
        assert entries[-1]["arguments"] == {"angle": 9}


def test_a_run_of_actions_is_kept_whole_and_an_endless_one_is_bounded(tmp_path):
    with board(tmp_path) as sim:
        wire = sim.wire()
        for number in range(1, 21):
            wire.call("pump_set", on=True, seconds=100 + number), wire.call("pump_set", on=False)
        kept = [each for skip in (36, 24, 12, 0) for each in log(sim, hours=1, skip=skip)]
        assert [each["arguments"].get("seconds") for each in kept[::2]] == list(range(101, 121))
        for number in range(450):
            wire.call(
                "pump_set", on=True, **{f"{key}{number:024}"[::-1] + key: 1 for key in "abcd"}
            )
        sim.control("skip 2m")
        lost = [each["result"] for each in log(sim, hours=1) + log(sim, hours=1, skip=12)]
        assert "Some actions came too fast to keep." in lost
        assert (
            sum(map(len, (sim.files().get(f"history/actions{end}", "") for end in ("", ".old"))))
            < 100_000
        )


def test_a_cut_in_the_middle_of_a_save_loses_only_that_save(tmp_path):
    with board(tmp_path, flash=tmp_path / "flash.img") as sim:
        probe(sim, 10)
        skip_to(sim, 1, "15m")
        for turn, write in enumerate((1, 4, 9), 1):
            sim.wire().call("pump_set", on=False)
            ready = sim.console().count("ready at")
            sim.control(f"cut {write}")
            with pytest.raises(AssertionError, match="the board restarted"):
                skip_to(sim, 1 + turn, "15m")
            sim.wait_for("ready at", ready + 1)
            sim.until(lambda: history(sim, "probe", 1)["end"])
            skip_to(sim, 1 + turn, "15m")
        report = history(sim, "probe", 24)
    assert report["seconds"] - report["missing_seconds"] >= 4 * 3600 - 3 * 15 * 60 - 120
    assert report["mean"] == pytest.approx(10, abs=0.1) and "could not" not in sim.console()
