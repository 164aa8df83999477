"""Off always works, and nothing comes on by mistake: for each output, transport and era."""

import contextlib
import json
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from chipmcp import Limits
from chipmcp_tools.bytecode import write_files
from chipmcp_tools.client import SESSION, Address, Client
from chipmcp_tools.client.conversations import about_task, start_task
from chipmcp_tools.project import load_config
from chipmcp_tools.release import board_files
from support.device import read_json, tool_names
from support.gateway import User
from support.parts import YES, refused
from support.safety import (
    OWNER,
    READER,
    TYPES,
    Output,
    OverSerial,
    OverWebSocket,
    Question,
    call,
    held_up,
    offs,
    open_gate,
    start_on,
    succeeded,
)
from support.sim import serial_board
from support.wire import Wire, text_of

PLAIN_PARTS = [Output(type, type, pin) for pin, type in enumerate(TYPES, 4)]
ASKING_PARTS = [Output("asking_" + type, type, pin) for pin, type in enumerate(TYPES, 8)]
LAMP, HEATER = Output("lamp", "switch", 12), Output("heater", "switch", 13)
HORN = Output("horn", "switch", 16)
PLAIN, ASKING = [*PLAIN_PARTS, LAMP, HEATER], [*ASKING_PARTS, HORN]
SWITCH = PLAIN[0]
APP = Path(__file__).parent / "programs/app.py"
ERAS = ("session", "modern")
JUNK = (0, "", None, "soon", -1, 1e30, [[]], {"on": True})
OPTIONAL = {"switch": ["seconds"], "pwm": [], "servo": ["hold"], "neopixel": ["pixel"]}


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    """An S3, which has the heap for eleven outputs and three transports at once."""
    folder = tmp_path_factory.mktemp("switching")
    toml = "builtin_tools = false\nwebsocket = true\nusb_serial = true\n"
    toml += "".join(part.toml() for part in PLAIN_PARTS)
    toml += "".join(part.toml(confirm=True) for part in ASKING_PARTS)
    (folder / "device.toml").write_text(toml)
    (folder / "app.py").write_text(APP.read_text())
    secrets = {"format": 1, "wifi_ssid": "home", "token": OWNER, "read_token": READER}
    write_files(board_files(load_config(folder), secrets, folder), folder / "board")
    with serial_board(folder, chip="esp32s3") as sim:
        sim.wait_ready()
        yield sim
        assert "Traceback" not in sim.console() and len(sim.events("boot")) == 1, sim.console()


@pytest.fixture
def sim(board):
    board.wire(token=OWNER).post(offs(PLAIN + ASKING)).json()
    return board


@pytest.fixture
def connect(sim):
    """Makes clients that keep their connection, and closes them afterwards."""
    with contextlib.ExitStack() as stack:

        def connect(way="http", era="bare", token=OWNER):
            if way == "http":
                client = Client(Address(sim.port), "/mcp_server", token)
            else:
                client = OverSerial(sim) if way == "serial" else OverWebSocket(sim)
            return stack.enter_context(client).in_era(era, elicitation={})

        yield connect


@pytest.fixture(params=["http", "websocket", "serial"])
def way(request):
    return request.param


@pytest.fixture(params=ERAS)
def era(request):
    return request.param


@pytest.fixture
def client(connect, way, era):
    return connect(way, era)


def histories(sim):
    return {output.id: output.history(sim) for output in PLAIN + ASKING}


def those_on(sim):
    return [output for output in PLAIN + ASKING if output.is_on(sim)]


def settle(sim):
    """Wait until the board has dealt with every client that has left."""
    sim.wire(token=OWNER).result("ping")  # which queues behind them
    sim.until(lambda: sim.stats()["sockets"] == 2)
    sim.wire(token=OWNER).result("ping")


# Off always works


def test_a_call_that_says_off_switches_off_whatever_else_it_holds(sim, client):
    for output in PLAIN:
        for junk in JUNK:
            client.text(output.tool, **output.on)
            assert output.is_on(sim)
            others = dict.fromkeys(("seconds", "angle", "pixel", "duration"), junk)
            if junk == 0:
                del others["pixel"]  # which would be a good one
            client.text(output.tool, **output.off, **others)
            assert not output.is_on(sim), (output, junk)


def test_off_may_be_given_as_text(sim, client):
    for output in PLAIN:
        client.text(output.tool, **output.on)
        client.text(output.tool, **{name: json.dumps(off) for name, off in output.off.items()})
        assert not output.is_on(sim), output


def test_an_empty_optional_argument_counts_as_absent(sim, client):
    for output in PLAIN:
        client.text(output.tool, **output.on, **dict.fromkeys(OPTIONAL[output.type], ""))
    assert those_on(sim) == PLAIN


@pytest.mark.parametrize("off_way", ["http", "websocket", "serial"])
def test_an_on_that_was_given_up_never_follows_the_off(sim, connect, era, off_way):
    kept = connect(off_way, era)
    kept.result("tools/list")
    before = histories(sim)
    with held_up(sim):
        for output in PLAIN:
            start_on(sim.wire(token=OWNER), output).close()
        off = kept.start("tools/call", name=SWITCH.tool, arguments=SWITCH.off)
    assert succeeded(kept.receive(off).json())
    kept.close()
    settle(sim)
    assert histories(sim) == before


@pytest.mark.parametrize("output", [SWITCH, HEATER], ids=repr)
def test_a_call_whose_client_has_hung_up_does_not_start(sim, client, output):
    client.result("tools/list")
    before = histories(sim)
    with held_up(sim):
        start_on(client, output)
        client.close()
    settle(sim)
    assert histories(sim) == before


def test_a_yes_whose_client_has_hung_up_does_not_count(sim, client):
    question = Question(client, ASKING[0])
    with held_up(sim):
        question.send_answer(YES)
        client.close()
    settle(sim)
    assert not those_on(sim)


def test_an_off_whose_client_has_hung_up_still_switches_off(sim, connect, way):
    for output in SWITCH, HEATER:
        client = connect(way)
        client.text(output.tool, **output.on)
        with held_up(sim):
            client.start("tools/call", name=output.tool, arguments=output.off)
            client.close()
        sim.until(lambda: not those_on(sim), 10)


def test_an_off_cannot_be_cancelled(sim, connect):
    client = connect("http", "bare").initialize("2025-03-26")
    client.text(HEATER.tool, **HEATER.on)
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled"}
    client.post([*offs([HEATER]), cancel | {"params": {"requestId": HEATER.tool}}]).messages()
    sim.until(lambda: not those_on(sim), 10)


def test_an_on_that_waited_is_overtaken_by_an_off(sim, client, way):
    outputs = PLAIN[-1:] if way == "serial" else PLAIN  # a line lets one message wait at the board
    client.result("tools/list")
    before = histories(sim)
    with held_up(sim, then=offs(PLAIN)):
        waiting = [start_on(client, output) for output in outputs]
    for each in waiting:
        assert "switched it off" in text_of(client.receive(each).json()["result"])
    assert histories(sim) == before
    for output in PLAIN:
        client.text(output.tool, **output.on)
    assert those_on(sim) == PLAIN


def test_an_off_overtakes_no_other_output(sim, client):
    client.result("tools/list")
    with held_up(sim, then=offs([LAMP])):
        waiting = start_on(client, SWITCH)
    assert succeeded(client.receive(waiting).json())


def test_a_heartbeat_that_waited_is_not_taken_for_an_on(sim, connect):
    client = connect("websocket")
    with held_up(sim, then=offs([SWITCH])):
        answered = client.link.ping()
    assert answered.wait(30)
    for _ in range(20):  # more than a second of the board's own time
        sim.wire(token=OWNER).text(HEATER.tool, **HEATER.off)
    client.text(SWITCH.tool, **SWITCH.on)


def test_an_off_voids_an_open_question(sim, client):
    before = histories(sim)
    for output in ASKING:
        question = Question(client, output)
        sim.wire(token=OWNER).text(output.tool, **output.off)
        assert not succeeded(question.answer(YES))
    assert histories(sim) == before


def test_an_off_that_is_left_to_its_default_is_an_off_too(sim, client):
    question = Question(client, HORN)
    assert "The names are" in refused(sim.wire(token=OWNER), HORN.tool, state=True)
    sim.wire(token=OWNER).text(HORN.tool)
    assert not succeeded(question.answer(YES)) and not those_on(sim)


def test_six_clients_lose_no_off(sim, connect):
    """The other five hold streams, are asked questions, list, and connect anew."""
    rounds = range(55)

    def ask(client):
        for _ in rounds:
            assert "did not confirm" in str(
                Question(client, ASKING[0]).answer({"action": "cancel"})
            )

    def pester(client):
        for _ in rounds:
            assert tool_names(client)

    def switch(client):
        for number in rounds:
            output = PLAIN[number % len(PLAIN)]
            client.text(output.tool, **output.on)
            client.text(output.tool, **output.off)
            assert not output.is_on(sim)

    for _ in range(2):
        assert connect("http", "session").stream().is_stream
    with ThreadPoolExecutor(4) as pool:
        work = [
            pool.submit(ask, connect("http", "modern")),
            pool.submit(pester, connect("http", "session")),
            pool.submit(pester, sim.wire(token=OWNER)),
            pool.submit(switch, sim.wire(token=OWNER).initialize()),
        ]
    for each in work:
        each.result()


def begin_waits(sim, count):
    begun = sim.console().count("waiting")
    for number in range(1, count + 1):
        yield sim.wire(token=OWNER).start("tools/call", name="wait")
        sim.wait_for("waiting", begun + number, 10)


@pytest.mark.parametrize("hang_up", [False, True])
def test_off_gets_through_when_slow_calls_take_every_place(sim, era, hang_up):
    wire = sim.wire(token=OWNER).in_era(era)
    for output in PLAIN:
        wire.text(output.tool, **output.on)
    with contextlib.ExitStack() as stack:
        stack.callback(open_gate, sim)
        for waiting in begin_waits(sim, Limits.calls if hang_up else Limits.connections):
            stack.callback(waiting.close)
            if hang_up:
                waiting.close()
        for output in PLAIN:
            wire.text(output.tool, **output.off)
        assert not those_on(sim)
    settle(sim)


# Nothing comes on by mistake


def test_only_an_explicit_true_is_a_yes(sim, client):
    before = histories(sim)
    for output in ASKING:
        for content in {}, None, {"confirm": False}, {"confirm": ""}, {"confirm": 1}, {"ok": True}:
            question = Question(client, output)
            assert question.is_open
            question.answer({"action": "accept", "content": content})
        Question(client, output).answer(YES | {"action": "decline"})
    assert histories(sim) == before
    for output in ASKING:
        assert succeeded(Question(client, output).answer(YES))
    assert those_on(sim) == ASKING


def test_an_unknown_argument_is_refused_while_an_optional_one_is_left_out(sim, client):
    before = histories(sim)
    for output in PLAIN:
        if OPTIONAL[output.type]:
            complaint = refused(client, output.tool, **output.on, duration=5)
            assert "duration" in complaint and all(name in complaint for name in output.on)
    assert histories(sim) == before
    for output in PLAIN:
        client.text(output.tool, **output.on, toolCallId="7", sessionId="8", _trace=9)
    assert those_on(sim) == PLAIN


def test_a_time_too_short_to_count_is_not_taken_for_no_limit(sim, client):
    assert "seconds" in refused(client, SWITCH.tool, on=True, seconds=0.0001)


def test_a_number_that_is_not_finite_is_refused_also_by_way_of_the_gateway(sim, tmp_path):
    user = User(tmp_path)
    user.env["CHIPMCP_TOKEN"] = OWNER
    with user.http_gateway(sim.url) as gateway:
        for port in sim.port, gateway.port:
            wire = Wire(port, "/mcp", OWNER)
            for output in PLAIN:
                number = {"pwm": "percent", "servo": "angle", "neopixel": "pixel"}
                name = number.get(output.type, "seconds")
                for text in "NaN", "1e999", "-1e999":
                    body = json.dumps(call(output.tool, output.on | {name: math.nan}))
                    assert not succeeded(wire.post(body.replace("NaN", text).encode()).json())
            assert not those_on(sim)
        for output in SWITCH, LAMP, HEATER:
            wire.text(output.tool, on=True)
            wire.text(output.tool, on=False, seconds=math.nan)
        assert not those_on(sim)


def test_the_read_only_token_cannot_answer_or_end_the_owners_question(sim, connect, era):
    owner, reader = connect("http", era), connect("http", era, READER)
    for output in ASKING:
        question = Question(owner, output)
        for session in reader.headers.get(SESSION), owner.headers.get(SESSION):
            reader.headers[SESSION] = session
            reader.receive(question.send_answer(YES, reader))
            reader.notify("notifications/cancelled", requestId=question.request_id)
        assert reader.http("DELETE").status == (405 if era == "modern" else 404)
        assert not output.is_on(sim)
        assert succeeded(question.answer(YES)) and output.is_on(sim)


def test_the_read_only_token_cannot_reach_the_owners_task(sim, connect, era):
    owner, reader = connect("http", era), connect("http", era, READER)
    offers = {"elicitation": {}, "extensions": {"io.modelcontextprotocol/tasks": {}}}
    if era == "modern":
        owner.modern(**offers), reader.modern(**offers)
        key = owner.call(HORN.tool, on=True)["taskId"]
    else:
        key = start_task(owner, HORN.tool, on=True)
    for method in "tasks/get", "tasks/cancel":
        assert "unknown" in reader.error(method, taskId=key)["message"]
    assert about_task(owner, "tasks/get", taskId=key)["status"] == "input_required"
    owner.text(HORN.tool, on=False) if era == "session" else owner.call(HORN.tool, on=False)
    assert about_task(owner, "tasks/get", taskId=key)["status"] == "cancelled"


def test_the_read_only_token_lists_and_logs_nothing_of_the_owners_away(sim, connect, era):
    owner, reader = connect("http", era), connect("http", era, READER)
    listed = set(tool_names(reader))
    assert "switch_read" in listed and not listed & {output.tool for output in PLAIN + ASKING}
    owner.text(SWITCH.tool, on=True)
    for output in PLAIN * 5:
        for arguments in output.on, output.off:
            assert "read-only" in refused(reader, output.tool, **arguments)
    assert those_on(sim) == [SWITCH]
    assert "switch_set on=True" in [entry["action"] for entry in read_json(owner, "device://log")]
