"""What the tools refuse, whom they ask, and what outlasts a deploy."""

import json
import re

import pytest

from chipmcp_tools.client import Failed
from support.parts import YES, accepted, refused
from support.routines import DELETE, LIST, ON, SET, listed, make, refusal
from support.sim import simulator
from support.wire import text_of

VALVE = 26
LIGHT = {"set": "lamp", "to": ON}
OPEN = {"name": "open", "when": "air > 10", "set": "valve", "to": {"on": True, "seconds": 60}}


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        (LIGHT, "exactly one trigger"),
        (LIGHT | {"at": "06:00", "every": "1h"}, "exactly one trigger"),
        (LIGHT | {"at": "24:00"}, 'at: Write a time of day from "00:00" to "23:59", not "24:00"'),
        (LIGHT | {"at": "6:00", "days": ["mo"]}, "days: Choose from mon, tue"),
        (LIGHT | {"every": 5}, "every: Write a time"),
        (LIGHT | {"every": "1h", "for": "1m"}, "`for` needs `when`"),
        (LIGHT | {"every": "1h", "untill": "06:00"}, "untill"),
        (LIGHT | {"when": "soil < 3"}, "when: There is no part soil. The parts are: "),
        ({"every": "1h", "set": "air", "to": ON}, "The outputs are: heater, cooler, lamp, valve"),
        ({"every": "1h", "set": "lamp", "to": {"percent": 5}}, "The names are: on, seconds"),
        ({"every": "1h", "set": "heater", "to": ON | {"seconds": 4000}}, "from 0.1 to 3600"),
        ({"every": "1h", "set": "lamp", "to": {"on": False}, "until": "6:00"}, "must switch on"),
        ({"every": "1h", "notify": "x" * 201}, "1 to 200 characters"),
        ({"every": "1h"}, "something to do"),
        ({"paused": True}, "There is no routine bad"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_kept(board, keys, advice):
    assert advice in refusal(board.wire(), "bad", **keys)
    assert not listed(board.wire())


def test_the_ways_in_which_clients_really_send_arguments(wire):
    keys = {"at": '["06:00"]', "set": "Lamp", "to": '{"on": true}', "when": "", "days": None}
    entry = make(wire, " Morning ", **keys, paused="false", toolCallId="7")
    assert entry["name"] == "morning"
    assert entry["definition"] == {"at": ["06:00"], "set": "Lamp", "to": ON}


def test_a_full_board_refuses_more_and_lists_them_all(wire):
    keys = {"every": "1d", "only_if": "air > 5", "notify": '"é\n' * 60}
    results = [wire.call(SET, name=f"r{number}", **keys) for number in range(17)]
    taken = [result for result in results if not result.get("isError")]
    assert re.search("no more than 16|no room for another", text_of(results[-1]))
    make(wire, "r3", every="2d", notify="x")
    entries = listed(wire)
    assert len(entries) == len(taken) and entries["r2"]["definition"]["notify"] == '"é\n' * 60


def ask(sim, arguments):
    wire = sim.wire().initialize(elicitation={})
    reply = wire.request("tools/call", name=SET, arguments=arguments)
    question = reply.message()

    def answer(result):
        wire.answer(question, result)
        return reply.json()["result"]

    return question["params"]["message"], answer


def test_the_user_agrees_to_a_routine_for_a_confirm_part_once(sim, wire):
    assert "cannot ask" in refused(wire, SET, **OPEN)
    question, answer = ask(sim, OPEN)
    assert question.startswith("Switch on valve? The routine open would do so by itself")
    assert question.endswith(": when air > 10; to on=true, seconds=60.")
    assert "did not confirm" in text_of(answer({"action": "accept", "content": {}}))
    assert not listed(wire) and sim.level(VALVE) == 0
    ask(sim, OPEN)[1](YES)
    sim.until(lambda: sim.level(VALVE) == 1)
    assert "cannot ask" in refused(wire, SET, **OPEN | {"when": "air > 0"})
    make(wire, "shut", at="12:00", set="valve", to={"on": False})

    _, answer = ask(sim, OPEN | {"when": "air > 1"})
    make(wire, "open", paused=True)
    assert "meanwhile" in text_of(answer(YES))
    assert "cannot ask" in refusal(wire, "open", paused=False)


def test_a_power_cut_in_any_write_leaves_the_old_routine_or_the_new(sim, wire):
    make(wire, "kept", every="1d", notify="0")
    for count in range(1, 5):
        old = listed(wire)["kept"]["definition"]["notify"]
        sim.control(f"cut {count}")
        with pytest.raises((OSError, Failed)):
            make(wire, "kept", every="1d", notify=str(count))
        sim.wait_ready()
        assert listed(wire)["kept"]["definition"]["notify"] in (old, str(count))


BASE = 'builtin_tools = false\n[parts.lamp]\ntype = "switch"\npin = 27\n'
PUMP = '[parts.pump]\ntype = "switch"\npin = 26\n'
OWN = '[routines.%s]\nwhen = "lamp == false"\nuntil = "12:00"\nset = "lamp"\nto = { on = true }\n'
MODULES = """
import sys

def setup(server):
    @server.tool("What is loaded of the routines.")
    def loaded():
        return " ".join(name for name in sys.modules if "routines" in name)
"""


def test_routines_outlast_deploys_and_are_never_dropped(tmp_path):
    state = tmp_path / "state"
    with simulator(tmp_path, BASE + PUMP, MODULES, state=state) as sim:
        wire = sim.wire()
        assert wire.text("loaded") == ""
        make(wire, "water", every="1d", set="pump", to=ON)
        make(wire, "glow", every="1d", **LIGHT)
        make(wire, "clash", every="1d", notify="Mine")

    options = ["--read-token", "r" * 32]
    toml = BASE + "confirm = true\n" + OWN % "clash"
    with simulator(tmp_path, toml, state=state, token="t" * 32, options=options) as sim:
        wire, reader = sim.wire(token="t" * 32), sim.wire(token="r" * 32)
        own, water, glow, clash = json.loads(reader.text(LIST))["routines"]
        assert own["source"] == "device.toml" and water["state"] == "broken"
        assert "no output pump" in water["problem"] and "consent" in glow["problem"]
        assert "device.toml now has" in clash["problem"]
        assert "read-only" in refusal(reader, "clash", paused=True)
        assert "read-only" in refused(reader, DELETE, name="water")
        accepted(wire, DELETE, name="clash")
        assert "only be paused" in refused(wire, DELETE, name="clash")
        assert "only be paused" in refusal(wire, "clash", every="1d", notify="x")
        sim.until(lambda: sim.level(27) == 1)
        make(wire, "clash", paused=True)
        assert sim.level(27) == 0

    with simulator(tmp_path, BASE + PUMP + OWN % "clash" + 'for = "1s"\n', state=state) as sim:
        states = {name: entry["state"] for name, entry in listed(sim.wire()).items()}
        assert states == {"clash": "paused", "water": "ready", "glow": "ready"}

    newer = (state / "routines.jsonl").read_text().replace('"format":1', '"format":2')
    (state / "routines.jsonl").write_text(newer)
    with simulator(tmp_path, BASE, state=state) as sim:
        assert "newer firmware" in json.loads(sim.wire().text(LIST))["problem"]
        assert "newer firmware" in refusal(sim.wire(), "x", every="1d", notify="x")
    assert (state / "routines.jsonl").read_text() == newer
