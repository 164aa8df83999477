"""The screen's and the speaker's tools, from the socket to the pins."""

import json
import re

import pytest

from chipmcp_tools.client import Failed
from chipmcp_tools.client.conversations import about_task, start_task
from support.device import BRIGHTNESS, HSV, RGB, STATUS, THEME, VOLUME, settings, tool_names
from support.sim import simulator
from support.wire import eventually, text_of

BACKLIGHT, PIXEL, SPEAKER = 4, 5, 18


def test_first_boot_of_a_bare_board(tmp_path):
    with simulator(tmp_path, toml='name = "bare"') as sim:
        result = sim.wire().call(STATUS)
        status = result["structuredContent"]
        assert json.loads(text_of(result)) == status
        assert status["audio"] == {"volume": 50}
        assert status["screen"] == {
            "brightness": 80,
            "theme": "light",
            "rgb": {"red": 0, "green": 0, "blue": 0},
            "hsv": [0, 0, 0],
        }
        assert status["not_connected"] == ["backlight", "colour", "speaker", "screen"]
        assert text_of(sim.wire().call(VOLUME, volume=5)) == "true"
        assert settings(sim.wire())["volume"] == 5
        assert not sim.events("pwm") and not sim.events("pin")


@pytest.mark.parametrize("level", [0, 1, 37, 100])
def test_brightness_reaches_the_backlight_and_the_screen(board, level):
    assert text_of(board.wire().call(BRIGHTNESS, brightness=level)) == "true"
    eventually(lambda: board.duty(BACKLIGHT) == pytest.approx(level / 100, abs=1e-3))
    eventually(lambda: board.screen()["contrast"] == level * 255 // 100)
    eventually(lambda: board.screen()["on"] == (level > 0))


@pytest.mark.parametrize("volume", [10, 100])
def test_a_new_volume_is_heard_at_that_loudness(board, volume):
    board.wire().call(VOLUME, volume=volume)
    board.wait_event("pwm", pin=SPEAKER, freq=880, duty_u16=volume * 32768 // 100)
    eventually(lambda: board.duty(SPEAKER) == 0)


def test_a_tone_has_its_pitch_and_ends(board):
    board.wire().call("self.audio_speaker.play_tone", frequency=440, milliseconds=50)
    board.wait_event("pwm", pin=SPEAKER, freq=440, duty_u16=16384)
    eventually(lambda: board.duty(SPEAKER) == 0)


def test_the_screen_shows_the_status_in_the_theme(board):
    eventually(lambda: board.screen()["light"])
    board.wire().call(THEME, theme="dark")
    board.wire().call(RGB, RGB={"red": 255, "blue": 16})
    lines = ["chipmcp", "127.0.0.1", "Vol 50 Bri 80", "Colour #FF0010"]
    eventually(lambda: board.screen()["text"] == lines and not board.screen()["light"])


def test_a_missing_screen_is_reported_until_it_answers(tmp_path):
    with simulator(tmp_path, before=["i2c remove 60"]) as sim:
        assert text_of(sim.wire().call(THEME, theme="dark")) == "true"
        eventually(lambda: settings(sim.wire())["not_connected"] == ["screen"])
        assert sim.console().count("the screen does not answer") == 1
        sim.control("i2c add 60")
        sim.wire().call(THEME, theme="light")
        eventually(lambda: settings(sim.wire())["not_connected"] == [])


def test_hsv_and_rgb_are_one_colour(board):
    wire = board.wire()
    wire.call(HSV, HSV=[180, 50, 80])
    assert settings(wire)["rgb"] == {"red": 102, "green": 204, "blue": 204}
    eventually(lambda: board.colours(PIXEL) == [[102, 204, 204]])
    wire.call(RGB, RGB={"green": 102})
    assert settings(wire)["hsv"] == [240, 50, 80]
    eventually(lambda: board.colours(PIXEL) == [[102, 102, 204]])


def test_missing_hsv_entries_keep_their_value_even_through_black(board):
    wire = board.wire()
    for given in ([10, 100, 100], [120], [None, None, 0], [None, None, 100]):
        assert text_of(wire.call(HSV, HSV=given)) == "true"
    eventually(lambda: board.colours(PIXEL) == [[0, 255, 0]])


def test_three_channel_colour_starts_dark(tmp_path):
    with simulator(tmp_path, toml="[pins]\nrgb = [25, 26, 27]") as sim:
        assert {event["duty"] for event in sim.events("pwm")} == {0}
        sim.wire().call(RGB, RGB={"red": 255, "green": 51})
        expected = pytest.approx([1, 0.2, 0], abs=1e-3)
        eventually(lambda: [sim.duty(pin) for pin in (25, 26, 27)] == expected)


def test_a_strip_and_a_short_screen(tmp_path):
    toml = "[pins]\nneopixel = 0\nneopixel_count = 3\nscreen = {sda = 21, scl = 22, height = 32}"
    with simulator(tmp_path, toml=toml) as sim:
        sim.wire().call(RGB, RGB={"blue": 9})
        eventually(lambda: sim.colours(0) == [[0, 0, 9]] * 3)
        eventually(lambda: sim.screen()["text"][3:] == ["Colour #000009"])


@pytest.mark.parametrize(
    ("tool", "arguments", "key", "expected"),
    [
        (VOLUME, {"volume": "75"}, "volume", 75),
        (VOLUME, {"volume": 75.0}, "volume", 75),
        (VOLUME, {"volume": 75, "toolCallId": "x"}, "volume", 75),
        (HSV, {"HSV": "[180,50,80]"}, "hsv", [180, 50, 80]),
        (RGB, {"RGB": '{"red":1}'}, "rgb", {"red": 1, "green": 0, "blue": 0}),
        (
            RGB,
            {"RGB": {"red": None, "blue": "2"}},
            "rgb",
            {"red": 0, "green": 0, "blue": 2},
        ),
        (
            RGB,
            {"RGB": {"red": 1, "green": 2, "blue": 3, "x": 1}},
            "rgb",
            {"red": 1, "green": 2, "blue": 3},
        ),
        ("self_screen_set_theme", {"theme": "dark"}, "theme", "dark"),
    ],
)
def test_what_real_clients_send(board, tool, arguments, key, expected):
    assert text_of(board.wire().call(tool, **arguments)) == "true"
    assert settings(board.wire())[key] == expected


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        *[(VOLUME, {"volume": v}, ["volume", "100"]) for v in ("abc", True, 75.5, 101, -1, None)],
        (VOLUME, {}, ["volume", "100"]),
        (BRIGHTNESS, {"brightness": "1e999"}, ["brightness", "100"]),
        (THEME, {"theme": "blue"}, ["theme", "light", "dark"]),
        (HSV, {"HSV": [361, 1, 1]}, ["HSV", "360"]),
        (HSV, {"HSV": [1, 101, 1]}, ["HSV", "100"]),
        (HSV, {"HSV": [1, 1, 101]}, ["HSV", "100"]),
        *[(HSV, {"HSV": value}, ["HSV"]) for value in ([], [None], [1, 2, 3, 4], 5)],
        (RGB, {"RGB": {"blue": 2, "gren": 1}}, ["gren", "green"]),
        (RGB, {"RGB": {"red": 9, "green": 256}}, ["green", "255"]),
        *[(RGB, {"RGB": value}, ["RGB"]) for value in ({"rde": 9}, {}, {"red": None}, [1, 2, 3])],
    ],
)
def test_bad_input_is_named_and_moves_nothing(board, tool, arguments, words):
    before = settings(board.wire())
    moves = len(board.events("neopixel")), len(board.events("pwm", pin=BACKLIGHT))
    result = board.wire().call(tool, **arguments)
    assert result["isError"] is True
    assert all(word in text_of(result) for word in words), result
    assert settings(board.wire()) == before
    assert (len(board.events("neopixel")), len(board.events("pwm", pin=BACKLIGHT))) == moves


def test_the_listing_suits_strict_clients(board):
    assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in tool_names(board.wire("/mcp")))
    tools = {tool["name"]: tool for tool in board.wire().result("tools/list")["tools"]}
    assert {STATUS, VOLUME, BRIGHTNESS, THEME, HSV, RGB} < set(tools)
    for name, tool in tools.items():
        assert tool["title"] and tool["description"]
        assert not re.search(r"\$ref|anyOf|\$schema|additionalProperties", json.dumps(tool))
        assert all("type" in field for field in tool["inputSchema"]["properties"].values())
        if ".set_" in name:
            assert tool["annotations"]["idempotentHint"]
            assert not tool["annotations"].get("readOnlyHint")
    assert tools[STATUS]["annotations"]["readOnlyHint"]
    assert tools[HSV]["inputSchema"]["properties"]["HSV"]["items"]["type"] == "integer"
    channels = tools[RGB]["inputSchema"]["properties"]["RGB"]
    assert set(channels["properties"]) == {"red", "green", "blue"} and not channels.get("required")


def test_a_theme_can_be_set_as_a_task(board):
    wire = board.wire()
    task = wire.result("tools/call", name=THEME, arguments={"theme": "dark"}, task={})["task"]
    assert text_of(wire.result("tasks/result", taskId=task["taskId"])) == "true"
    eventually(lambda: not board.screen()["light"])


def test_simulated_work_gives_a_task_to_cancel(board):
    wire = board.wire()
    slow = {"__simulateWorkMs": 10**30}
    task = wire.result("tools/call", name=STATUS, arguments=slow, task={})["task"]
    assert wire.call(STATUS)["structuredContent"]["audio"] == {"volume": 50}
    assert wire.result("tasks/get", taskId=task["taskId"])["status"] == "working"
    assert wire.result("tasks/cancel", taskId=task["taskId"])["status"] == "cancelled"


@pytest.mark.parametrize("delay", [5, -1, "soon", None, [1]])
def test_any_simulated_work_still_gives_the_status(board, delay):
    assert "screen" in board.wire().call(STATUS, __simulateWorkMs=delay)["structuredContent"]


SLOW_OFF = """
import asyncio
from chipmcp import Bool

def setup(server):
    @server.tool("A valve that closes slowly.", Bool("on", off=False), task=True)
    async def valve(on):
        await asyncio.sleep(60)
"""


@pytest.mark.parametrize("era", ["session", "modern"])
def test_a_task_that_switches_off_cannot_be_cancelled(tmp_path, era):
    with simulator(tmp_path, app=SLOW_OFF) as sim:
        client = sim.wire().in_era(era)
        task = start_task(client, "valve", on=False)
        with pytest.raises(Failed, match="It switches off"):
            about_task(client, "tasks/cancel", taskId=task)
        assert about_task(client, "tasks/get", taskId=task)["status"] == "working"
