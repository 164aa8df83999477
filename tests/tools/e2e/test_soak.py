"""`chipmcp e2e --soak` passes a sound board, fails an unsound one, and switches nothing on.

In the simulator, a plain ESP32 still refuses a few requests of this load for lack of memory.
`make soak` holds it to that heap.
"""

import re

import pytest

from chipmcp_tools.client import Failed
from chipmcp_tools.e2e.health import Health
from support.gateway import TOKEN, User
from support.library import ROOT
from support.relay import faulty_link, verdicts
from support.sim import C3_HEAP, PINS, simulator

SHORT = "--soak", "--requests", 1  # each action is still done once by each client


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("sim"), token=TOKEN) as sim:
        yield sim


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


def status(sim):
    return sim.wire(token=TOKEN).read_json("device://status")


def test_the_default_board_passes_and_is_never_brighter_than_it_was(sim, user):
    before, seen = status(sim), len(sim.events())
    output = user.output("e2e", sim.port, "--soak", "--strict", "--token", TOKEN)
    assert "official client: 20 sessions in a row" in verdicts(output, "ok")
    assert re.search(r"ok +mixed load: 1,\d{3} requests", output)
    assert "6 passed, 0 failed" in output and status(sim) == before
    events = sim.events()[seen:]
    duties = {e["duty"] for e in events if e["kind"] == "pwm" and e["pin"] == PINS["backlight"]}
    assert len(duties) > 5 and max(duties) <= before["brightness"] / 100 + 0.001
    assert not any(any(e["colours"][0]) for e in events if e["kind"] == "neopixel")


def test_plant_watering_passes_with_its_pump_and_lamp_off(user, tmp_path):
    toml = (ROOT / "examples/plant_watering/device.toml").read_text()
    with simulator(tmp_path, toml, heap=C3_HEAP) as sim:
        output = user.output("e2e", sim.port, *SHORT, "--strict")
        assert "5 passed, 0 failed" in output
        assert not sim.events("pin", pin=26, level=1)
        assert not any(event["duty"] for event in sim.events("pwm", pin=27))


def test_a_wrong_reply_fails_the_load_and_the_settings_go_back(sim, user):
    before = status(sim)
    with faulty_link(sim.port, {b"-32601": b"-32600"}) as address:
        done = user.run("e2e", address, *SHORT, "--token", TOKEN)
    assert done.returncode == 1 and status(sim) == before
    assert re.match(r"mixed load: \d+ failed .* unknown_names", verdicts(done.stdout, "FAIL")[0])


def test_a_board_that_dies_ends_the_run(user, tmp_path):
    with (
        simulator(tmp_path) as sim,
        user.running("e2e", sim.port, "--soak", "--requests", 10**6) as soak,
    ):
        sim.until(lambda: "official client" in soak.printed(), 120)
        sim.stop()
        assert soak.wait(60) == 1
    assert "FAIL mixed load" in soak.printed() and "set these by hand" in soak.printed()


def report(uptime, lowest):
    return {
        "uptime_s": uptime,
        "reset_cause": "watchdog",
        "safe_mode": None,
        "heap": {"budget": 112_000, "used": 90_000, "free": 22_000},
        "network_heap": {"free": 30_000, "largest": 20_000, "lowest": lowest},
    }


def test_health_takes_16_kb_and_no_less():
    health = Health()
    health.observe(report(5, 16_384))
    assert health.spared_the_network().startswith("16,384 bytes")
    health.observe(report(5, 16_383))
    assert health.stayed_up() == "up for 5 s"
    with pytest.raises(Failed, match="fell to 16,383"):
        health.spared_the_network()


def test_health_remembers_a_restart_and_the_shortage_before_it():
    health = Health()
    for uptime, lowest in (50, 900), (2, 30_000), (70, 30_000):
        health.observe(report(uptime, lowest))
    with pytest.raises(Failed, match=r"restarted \(watchdog\)"):
        health.stayed_up()
    with pytest.raises(Failed, match="fell to 900"):
        health.spared_the_network()
