import json
import time

import pytest

from support.device import BRIGHTNESS, RGB, STATUS, THEME, VOLUME, read_json
from support.sim import simulator

TOKEN = "0123456789abcdef0123456789abcdef"
APP = """
from chipmcp import Str, ToolError

def setup(server):
    @server.tool("Log in.", Str("password", "Secret"))
    def log_in(password):
        return True

    @server.tool("Fail.", Str("why", "The reason"))
    def fail(why):
        raise ToolError(why)
"""


def test_actions_and_refusals_are_logged_but_reads_are_not(board):
    wire = board.wire().modern()
    wire.call(VOLUME, volume=7)
    wire.call(STATUS)
    board.wire().call(VOLUME, volume=700)
    done, refused = read_json(wire, "device://log")[-2:]
    assert (done["client"], done["action"], done["result"]) == ("wire", VOLUME + " volume=7", "ok")
    assert done["time"].startswith(time.strftime("%Y", time.gmtime())) and done["seconds_ago"] < 60
    assert refused["client"] == "unknown" and "volume" in refused["result"]


def test_the_log_is_bounded_and_holds_no_secrets(tmp_path):
    with simulator(tmp_path, app=APP, token=TOKEN) as sim:
        wire = sim.wire(token=TOKEN)
        for volume in range(20):
            wire.call(BRIGHTNESS, brightness=volume)
            wire.call(VOLUME, volume=volume)
        wire.call(VOLUME, volume="hunter2")
        wire.call("log_in", password="hunter2")
        wire.call("fail", why="x" * 50 + TOKEN + "\n" * 400, **{TOKEN: 1})
        wire.call(VOLUME, volume=1, **{"k" * 400: [[1]] * 50})
        log = read_json(wire, "device://log")
    assert len(log) == 12 and log[-5]["action"].endswith("volume=19")
    assert log[-3]["action"] == "log_in password=..."
    assert TOKEN[:8] not in json.dumps(log) and "hunter2" not in json.dumps(log)
    assert max(len(json.dumps(entry)) for entry in log) < 450


def test_the_read_only_token_cannot_push_the_owners_actions_out(tmp_path):
    with simulator(tmp_path, app=APP, token=TOKEN, options=["--read-token", TOKEN[::-1]]) as sim:
        owner, guest = sim.wire(token=TOKEN), sim.wire(token=TOKEN[::-1])
        for volume in range(6):
            owner.call(VOLUME, volume=volume)
            owner.call(BRIGHTNESS, brightness=volume)
        for attempt in range(30):
            assert guest.call(VOLUME, volume=70 + attempt)["isError"]
        *actions, refusal = read_json(guest, "device://log")
    assert [entry["tool"] for entry in actions] == [VOLUME, BRIGHTNESS] * 6
    assert refusal["action"] == f"{VOLUME} volume=99" and "read-only" in refusal["result"]


def test_an_entry_has_its_parts_and_a_refusal_its_whole_reason(tmp_path):
    reason = "The tank is empty, so the pump would run dry. " * 4
    with simulator(tmp_path, app=APP) as sim:
        wire = sim.wire()
        wire.call(RGB, RGB={"red": 1, "blue": 3})
        wire.call("fail", why=reason)
        done, refused = read_json(wire, "device://log")
    assert (done["kind"], done["tool"], done["refused"]) == ("call", RGB, False)
    assert done["arguments"] == {"RGB": {"red": 1, "blue": 3}}
    assert done["action"] == RGB + " RGB={blue=3 red=1}"
    assert (refused["refused"], refused["result"]) == (True, reason)


def test_a_slider_pushes_nothing_else_out(board):
    wire = board.wire()
    wire.call(THEME, theme="dark")
    for volume in 100, 99, 98, *range(12):
        wire.call(VOLUME, volume=volume)
    log = read_json(wire, "device://log")[-4:]
    assert [(*entry["arguments"].values(), entry["repeats"]) for entry in log] == [
        ("dark", 1),
        (100, 1),
        (99, 1),
        (11, 13),
    ]


@pytest.mark.parametrize(
    "value", ["1e999", '"%s"' % ("é\\u0001" * 150), "[[[[1]]]]", "9" * 50, '{"\\n[": "\\""}']
)
def test_no_argument_hides_a_call_or_spoils_the_log(board, value):
    wire = board.wire()
    params = '{"name": "%s", "arguments": {"volume": 1, "extra": %s}}' % (VOLUME, value)
    wire.post(
        b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": %s}' % params.encode()
    )
    entry = read_json(wire, "device://log")[-1]
    assert entry["tool"] == VOLUME and sorted(entry["arguments"]) == ["extra", "volume"]
