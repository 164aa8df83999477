"""Routines with `when`, and what holds an output."""

from support.parts import accepted, pulses
from support.routines import DELETE, ON, listed, make, rises

HEATER, COOLER, LAMP = 18, 19, 27
HEAT = {"when": "air < 18", "until": "air > 20", "set": "heater", "to": ON}


def after(sim, *lines, span="5s"):
    for line in (*lines, f"skip {span} 1s" if span.endswith("s") else f"skip {span}"):
        sim.control(line)


def alerts(wire, text):
    return [alert for alert in wire.read_json("device://alerts") if alert["text"] == text]


def test_a_thermostat_holds_between_its_two_conditions(sim, wire):
    make(wire, "heat", **HEAT)
    for celsius, level in (19, 0), (17, 1), (19, 1), (21, 0), (19, 0), (17, 1):
        after(sim, f"set air {celsius}")
        assert sim.level(HEATER) == level, celsius
    entry = listed(wire)["heat"]
    assert (entry["state"], entry["last"]["result"], entry["next"]) == ("holding", "ok", None)
    assert entry["last"]["time"].startswith("2027-01-11T12:0") and entry["definition"] == HEAT
    assert wire.read_json("device://log")[-1]["client"] == "routine heat"


def test_a_condition_that_is_true_at_boot_counts(sim, wire):
    make(wire, "heat", **HEAT)
    sim.control("set air 17")
    sim.reboot()
    sim.until(lambda: sim.level(HEATER) == 1)


def test_for_needs_an_unbroken_stretch_and_cooldown_outlasts_a_power_cut(sim, wire):
    make(wire, "open", when="door == true", for_="2m", cooldown="1h", notify="Shut the door")
    after(sim, "hold door", span="100s")
    after(sim, "release door")
    after(sim, "hold door", span="100s")
    assert not alerts(wire, "Shut the door")
    after(sim, span="30s")
    assert [alert["readings"] for alert in alerts(wire, "Shut the door")] == [{"door": True}]
    sim.reboot()
    sim.until(lambda: after(sim, span="5m") or "cooldown" in listed(wire)["open"]["last"]["result"])
    after(sim, "release door", span="1h")
    after(sim, "hold door", span="5m")
    assert len(alerts(wire, "Shut the door")) == 2


def test_a_short_press_triggers(sim, wire):
    make(wire, "bell", when="door == true", set="lamp", to={"on": True, "seconds": 30})
    sim.control("press door 300")
    sim.until(lambda: sim.level(LAMP) == 1)


def test_a_failed_sensor_switches_off_and_starts_nothing_until_it_is_back(sim, wire):
    make(wire, "heat", **HEAT)
    make(wire, "glow", every="1m", only_if="air < 18", set="lamp", to=ON)
    after(sim, "set air 17")
    after(sim, "fail air", span="3m")
    assert (sim.level(HEATER), sim.level(LAMP)) == (0, 0)
    assert listed(wire)["heat"]["state"] == "waiting for a sensor"
    assert listed(wire)["glow"]["last"]["result"] == "skipped: a sensor failed"
    after(sim, "fix air", span="3m")
    assert (sim.level(HEATER), sim.level(LAMP)) == (1, 1)


def test_a_clients_off_wins_until_the_next_trigger(sim, wire):
    make(wire, "heat", **HEAT)
    after(sim, "set air 17")
    accepted(wire, "heater_set", on=False)
    after(sim, "fail air")
    after(sim, "fix air", span="10m")
    assert sim.level(HEATER) == 0
    after(sim, "set air 19")
    after(sim, "set air 17")
    assert sim.level(HEATER) == 1


def test_a_hold_does_not_restart_what_max_on_ended(sim, wire):
    make(wire, "heat", **HEAT)
    before = rises(sim, HEATER)
    after(sim, "set air 17")
    sim.control("skip 3h 5m")
    assert rises(sim, HEATER) == before + 1 and 3590 < pulses(sim, HEATER)[-1] < 3910
    assert listed(wire)["heat"]["last"]["result"] == "ended: heater was switched off"


def test_a_hold_resumes_once_the_parts_own_only_if_holds_again(sim, wire):
    make(wire, "heat", **HEAT)
    for humidity, level in (50, 1), (99, 0), (50, 1):
        after(sim, f"set air 17 {humidity}", span="15s")
        assert sim.level(HEATER) == level


def test_a_hold_waits_for_a_guard_but_a_single_action_is_refused(sim, wire):
    accepted(wire, "cooler_set", on=False)
    accepted(wire, "heater_set", on=True)
    make(wire, "cool", when="air > 25", until="air < 22", set="cooler", to=ON)
    make(wire, "once", when="air > 25", set="cooler", to=ON)
    after(sim, "set air 26", span="10m")
    entries = listed(wire)
    assert sim.level(COOLER) == 0 and entries["once"]["last"]["result"].startswith("refused: ")
    assert (entries["cool"]["state"], entries["once"]["state"]) == ("waiting to switch on", "ready")
    assert sum(entry["refused"] for entry in wire.read_json("device://log")[-4:]) == 2
    accepted(wire, "heater_set", on=False)
    after(sim, span="15s")
    assert sim.level(COOLER) == 1

    after(sim, "set air 21")
    after(sim, "set air 26", span="3m")  # min_off
    assert sim.level(COOLER) == 0
    accepted(wire, "cooler_set", on=False)
    after(sim, span="10m")
    assert sim.level(COOLER) == 0


def test_an_output_stays_on_while_any_routine_holds_it(sim, wire):
    make(wire, "hot", when="air > 25", until="air < 22", set="lamp", to=ON)
    make(wire, "damp", when="air.humidity > 80", until="air.humidity < 70", set="lamp", to=ON)
    make(wire, "blink", every="1m", set="lamp", to={"on": True, "seconds": 1})
    before = rises(sim, LAMP)
    after(sim, "set air 26 50")
    after(sim, "set air 26 90")
    after(sim, "set air 26 50", span="3m")
    assert (sim.level(LAMP), rises(sim, LAMP)) == (1, before + 1)
    assert "another routine holds lamp" in listed(wire)["blink"]["last"]["result"]
    accepted(wire, DELETE, name="blink")
    after(sim, "set air 21 50")
    assert sim.level(LAMP) == 0


def test_a_routine_that_says_off_ends_anothers_hold(sim, wire):
    make(wire, "heat", **HEAT)
    make(wire, "draught", when="door == true", set="heater", to={"on": False})
    after(sim, "set air 17")
    after(sim, "hold door")
    after(sim, "release door", span="5m")
    assert (sim.level(HEATER), listed(wire)["heat"]["state"]) == (0, "ready")


def test_pausing_changing_and_deleting_switch_off_and_repeating_does_not(sim, wire):
    make(wire, "heat", **HEAT)
    after(sim, "set air 17")
    before = rises(sim, HEATER)
    assert make(wire, "heat", **HEAT)["state"] == "holding"
    assert make(wire, "heat", paused=True)["state"] == "paused" and sim.level(HEATER) == 0
    sim.reboot()
    after(sim, span="1m")
    assert (listed(wire)["heat"]["state"], rises(sim, HEATER)) == ("paused", before)
    make(wire, "heat", paused=False)
    sim.until(lambda: sim.level(HEATER) == 1)
    make(wire, "heat", **HEAT | {"set": "lamp"})
    assert sim.level(HEATER) == 0
    sim.until(lambda: sim.level(LAMP) == 1)
    accepted(wire, DELETE, name="heat")
    assert sim.level(LAMP) == 0 and not listed(wire)
