"""examples/greenhouse, for days or a month, in a plain ESP32's heap. Its pins match a model's."""

import datetime
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import greenhouse
from support.library import ROOT
from support.parts import accepted
from support.routines import listed, make, rises
from support.sim import simulator

DAYS = int(os.environ.get("CHIPMCP_SOAK_DAYS", 3))
SEED = int(os.environ.get("CHIPMCP_SOAK_SEED", 1))
IS_LONG = DAYS > 7
STEP = 60 if IS_LONG else 300  # seconds of each leap, by which an action may be late
PROJECT = (ROOT / "examples/greenhouse/device.toml").read_text()
PINS = {"heater": 18, "fan": 19, "lamp": 27, "pump": 26, "mister": 23}


def iso(unix):
    return f"{datetime.datetime.fromtimestamp(unix, datetime.UTC):%Y-%m-%dT%H:%M:%SZ}"


def weather(air, humidity, sun, soil):
    return [f"set air {air} {humidity} 1013", f"set sun {sun}", f"set soil {(175 - soil) / 62.5}"]


class Run:
    def __init__(self, sim, pool):
        self.sim, self.pool, self.is_online = sim, pool, True
        self.clients = [sim.wire(), sim.wire().initialize(), sim.wire().modern()]
        self.alerts, self.hours = {}, 0

    def happen(self, what, value):
        sim = self.sim
        match what:
            case "weather":
                for line in weather(**value):
                    sim.control(line)
                self.hours += 1
                if self.is_online and (IS_LONG or self.hours % 4 == 0):
                    list(self.pool.map(self.look, self.clients))
            case "blackout":
                boots = sim.console().count("the project needs")
                sim.control(f"blackout {value}s")
                sim.wait_for("the project needs", boots + 1)
                self.await_the_date()
            case "wifi":
                sim.control("wifi up" if value else "wifi down")
                self.is_online = value
                self.await_the_date()
            case "door" | "tank":
                name = "door_open" if what == "door" else "tank_empty"
                sim.control(f"{'hold' if value else 'release'} {name}")
            case "air_failed":
                sim.control("fail air" if value else "fix air")
            case "off":
                accepted(self.clients[1], f"{value}_set", on=False, percent=0)
        sim.control("skip 30s 10s")  # in which the sensors are read

    def await_the_date(self):
        def has_it():
            self.sim.control("skip 1s")
            return self.sim.last("ntp")["t"] > self.sim.last("boot")["t"]

        if self.is_online:
            self.sim.until(has_it)

    def look(self, client):
        assert len(accepted(client, "self.get_readings", fresh=False)) == 10
        assert "broken" not in [entry["state"] for entry in listed(client).values()]
        assert "points" in json.loads(client.text("self.get_history", part="air", hours=24))
        for alert in client.read_json("device://alerts"):
            if alert["source"] == "routine dry":
                self.alerts[alert["time"][:13]] = alert


def edges(sim, pin):
    """When it went on, off, on..., in Unix time."""
    start = sim.events("clock")[0]
    times = []
    for event in sim.events(pin=pin):
        if bool(event.get("level") or event.get("duty")) != len(times) % 2:
            times.append(event["t"] - start["t"] + start["unix"])
    return times


def test_the_greenhouse_does_what_the_model_says(tmp_path):
    script, end = greenhouse.script(DAYS, SEED), greenhouse.MIDNIGHT + DAYS * greenhouse.DAY
    model = greenhouse.Model()
    before = [f"clock {iso(greenhouse.START)}"]
    before += weather(model.air, model.humidity, model.sun, model.soil)
    model.run(script, end)
    with (
        simulator(tmp_path, PROJECT, before=before) as sim,
        ThreadPoolExecutor(3) as pool,
    ):
        run = Run(sim, pool)
        make(run.clients[2], "dew", **greenhouse.DEW)
        for time, what, value in script:
            sim.control(f"skip {iso(time)} {STEP}s")
            run.happen(what, value)
        sim.control(f"skip {iso(end)} {STEP}s")
        print(sim.stats())
        found = {output: edges(sim, pin) for output, pin in PINS.items()}

    cuts = sum(what == "blackout" for _, what, _ in script)
    assert [boot["cause"] for boot in sim.events("boot")] == ["power"] * (1 + cuts)
    assert "Traceback" not in sim.console()
    assert sorted(run.alerts) == [iso(time)[:13] for time in model.alerts] != []
    for output, seen in found.items():
        wanted = model.edges[output]
        lags = [actual - due for actual, due in zip(seen, wanted)]
        report = f"{output}:\n  seen {list(map(iso, seen))}\n  due  {list(map(iso, wanted))}"
        assert len(seen) == len(wanted) > 0, report
        # A start can be a step late, and max_on can then end it a step later again.
        assert all(-greenhouse.TICK <= lag <= 2 * STEP + 30 for lag in lags), report
        if output in ("pump", "mister"):
            assert lags[1::2] == pytest.approx(lags[::2], abs=2), report
        print(f"{output}: {len(seen)} edges, at most {max(lags):.0f} s late")


def test_routines_act_through_an_outage_while_the_sensors_measure(tmp_path):
    """Each holds code in the heap: the search for Wi-Fi, a measurement and a routine."""
    before = ["clock 2027-03-28T14:00Z", *weather(air=31, humidity=40, sun=40000, soil=50)]
    with simulator(tmp_path, PROJECT, before=before) as sim, ThreadPoolExecutor(3) as pool:
        run = Run(sim, pool)
        make(run.clients[2], "dew", **greenhouse.DEW)
        sim.control("skip 1h 300s")
        list(pool.map(run.look, run.clients))
        sim.control("wifi down")
        for air in 31, 17, 27, 31, 17, 27:
            sim.control(f"set air {air} 50 1013")
            sim.control("skip 1h 300s")
        sim.control("skip 1m 10s")

        assert "Traceback" not in sim.console()
        assert [rises(sim, PINS[output]) for output in ("heater", "mister")] == [2, 2]


def test_the_set_up_page_never_takes_the_room_that_routines_need(tmp_path):
    before = ["wifi down", *weather(air=31, humidity=40, sun=40000, soil=50)]
    with simulator(tmp_path, PROJECT, before=before, ready=False) as sim:
        sim.wait_for("still trying")
        sim.control("skip 7m 10s")
        sim.control("set air 17 50 1013")
        sim.control("skip 3m 10s")

        assert sim.level(PINS["heater"]) == 1 and "Traceback" not in sim.console()
