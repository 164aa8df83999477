"""Damage to the files in /history costs the damaged records, and invents none."""

import json

from support.device import read_json
from support.parts import accepted
from support.sim import simulator

PROJECT = 'builtin_tools = false\n[parts.pump]\ntype = "switch"\npin = 26\n'
APP = """
from firmware import alerts

def setup(server):
    for number in range(5):
        alerts.queue.send("app", "alert %d" % number, {})
"""
MARK = b"\nchipmcp1 "
TOKENS = [MARK, MARK[:5], b"\nchipmcp2 ", b"\0" * 16, b"\xff" * 600, b"\xff" * 9000, b"[", b"\r\n"]


def readable(wire):
    """What each journal gives."""
    reports = [accepted(wire, "self.get_history", part="pump", hours=each) for each in (4, 24, 168)]
    return (
        [report["on_seconds"] for report in reports],
        {entry["action"] for entry in json.loads(wire.text("self.get_log", hours=24))},
        {alert["text"] for alert in read_json(wire, "device://alerts")},
    )


def test_damaged_journals(tmp_path, examples):
    with simulator(tmp_path, PROJECT, APP, before=["clock 2027-03-01T00:00:00Z"]) as sim:
        wire = sim.wire()
        for seconds in range(1, 4):
            wire.call("pump_set", on=True, seconds=seconds)
            sim.control("skip 100m 10m")
        paths = sorted((sim.folder / "history").iterdir())
        whole, (times, actions, alerts) = [path.read_bytes() for path in paths], readable(wire)
        assert len(paths) == 5 and len(alerts) == 5 and min(times) > 1

        for dice in examples[::16]:
            for path, content in zip(paths, whole):
                cut = dice.rarely(len(content), 0, dice.randrange(len(content)))
                path.write_bytes(dice.damage(content[:cut], TOKENS))
            left = readable(wire)
            assert max(left[0]) <= max(times) + 0.2 and left[1] <= actions and left[2] <= alerts
        sim.control("skip 3h 15m")  # it writes on after the damage
        assert "Traceback" not in sim.console()

        for path, content in zip(paths, whole):  # one bad bit, in the newest record
            path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
        assert readable(wire)[1:] == (actions, alerts)
