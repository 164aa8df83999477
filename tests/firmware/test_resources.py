"""Resources, the prompt, completions and notifications."""

import pytest

from support.device import VOLUME, read_json
from support.sim import simulator
from support.wire import eventually, text_of

PROMPT = {"type": "ref/prompt", "name": "status.summary"}
SENSORS = {"type": "ref/resource", "uri": "device://sensors/{id}"}


def test_status_is_compact_json(board):
    content = board.wire().read("device://status")
    assert content["mimeType"] == "application/json"
    assert '"volume":50' in content["text"] and '"theme":"light"' in content["text"]


def test_system(board):
    system = read_json(board.wire(), "device://system")
    assert system["chip"] and system["versions"]["firmware"]
    assert system["free_heap"] > 0 and system["rssi"] < 0
    assert (system["reset_cause"], system["address"]) == ("power on", "127.0.0.1")
    eventually(lambda: read_json(board.wire(), "device://system")["uptime_s"] > 0)


def test_sensors_follow_the_hardware(board):
    board.control("set chip 45")
    board.control("wifi rssi -71")
    for name, value, unit in (("temperature", 45, "°C"), ("rssi", -71, "dBm")):
        uri = "device://sensors/" + name
        assert read_json(board.wire(), uri) == {"uri": uri, "value": value, "unit": unit}
    assert read_json(board.wire(), "device://sensors/heap")["value"] > 0
    assert board.wire().error("resources/read", uri="device://sensors/x")["code"] == -32002


def test_newer_chips_give_their_temperature_in_celsius(tmp_path):
    with simulator(tmp_path, toml="", chip="esp32c3", before=["set chip 33"]) as sim:
        assert read_json(sim.wire(), "device://sensors/temperature")["value"] == 33


@pytest.mark.parametrize(
    ("arguments", "present", "absent"),
    [
        ({}, ["volume", "brightness"], []),
        ({"device": "audio"}, ["audio", "volume", "50"], ["brightness"]),
        ({"device": "screen"}, ["brightness", "80"], ["volume"]),
    ],
)
def test_the_prompt_holds_the_state_of_one_part(board, arguments, present, absent):
    result = board.wire().result("prompts/get", name="status.summary", arguments=arguments)
    [message] = result["messages"]
    assert message["role"] == "user"
    assert [word for word in present + absent if word in message["content"]["text"]] == present


@pytest.mark.parametrize(
    ("ref", "name", "typed", "expected"),
    [
        (PROMPT, "device", "", ["screen", "audio", "all"]),
        (PROMPT, "device", "s", ["screen"]),
        (PROMPT, "theme", "", ["light", "dark"]),
        (PROMPT, "theme", "d", ["dark"]),
        (SENSORS, "id", "", ["temperature", "rssi", "heap"]),
        (SENSORS, "id", "z", []),
    ],
)
def test_completion(board, ref, name, typed, expected):
    argument = {"name": name, "value": typed}
    result = board.wire().result("completion/complete", ref=ref, argument=argument)
    assert result["completion"]["values"] == expected


def test_subscribers_hear_of_changes_and_touches(board):
    wire = board.wire().initialize()
    stream = wire.stream()
    wire.result("resources/subscribe", uri="device://status")
    wire.call(VOLUME, volume=51)
    assert stream.message()["params"] == {"uri": "device://status"}

    assert text_of(board.wire().call("self.resource.touch_status")) == "true"
    assert {stream.message()["method"], stream.message()["method"]} == {
        "notifications/resources/list_changed",
        "notifications/resources/updated",
    }
    stream.close()


def test_uptime_counts_on_when_the_ticks_wrap(tmp_path):
    with simulator(tmp_path, options=["--wrap-in=1"]) as sim:
        eventually(lambda: 2 <= read_json(sim.wire(), "device://system")["uptime_s"] < 60)
