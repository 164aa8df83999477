"""The four tools that stand for a large fleet, over boards on a broker and one on HTTP."""

import asyncio
import contextlib
import json
from types import SimpleNamespace

import pytest
from mcp import Client, types

from bench.fleet import crowd
from chipmcp_tools.gateway import fleet, targets
from chipmcp_tools.gateway.caller import Caller
from chipmcp_tools.program import free_port
from support.gateway import User, shed, url_of
from support.mqtt import Mosquitto
from support.sim import C3_HEAP, simulator
from support.wire import Wire, eventually, text_of

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]

FEW = ["find_boards", "describe_board", "call_board", "read_boards"]
CROWD = [f"board-{number}" for number in range(60)]
DEVICE = """
name = "pond"
tags = ["Garden", "water"]
builtin_tools = false
[parts.pump]
type = "switch"
pin = 26
confirm = true
"""


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("farm")
    with contextlib.ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(["roses", "broken", "gone", "pond", *CROWD]))
        secrets = {"secrets.toml": f'mqtt_url = "{broker.board_url("pond")}"'}
        pond = stack.enter_context(simulator(folder, DEVICE, files=secrets, heap=C3_HEAP))
        pond.wait_for("127.0.0.1: connected")
        stack.enter_context(shed("roses", broker, "garden"))
        stack.enter_context(shed("broken", broker, "garden"))
        gone = stack.enter_context(shed("gone", broker, "garden"))
        wired = stack.enter_context(shed("lawn", None, "garden", "front"))
        user = User(folder)
        boards = broker.client_url, f"lawn={url_of(wired)}", f"attic={free_port()}"
        gateway = stack.enter_context(user.http_gateway(*boards))
        wire = Wire(gateway.port, "/mcp")
        assert "roses_drip" in names_in(wire)
        stack.enter_context(crowd(broker, CROWD))
        gone.process.kill()
        eventually(lambda: found(wire, "find_boards")["total"] == 66, 60)
        eventually(lambda: not found(wire, "find_boards", query="gone")["boards"][0]["online"])
        yield SimpleNamespace(user=user, broker=broker, pond=pond, gateway=gateway, wire=wire)


def names_in(wire):
    return [tool["name"] for tool in wire.result("tools/list")["tools"]]


def found(wire, tool, /, **arguments):
    return wire.result("tools/call", name=tool, arguments=arguments)["structuredContent"]


def boards_with(wire, **arguments):
    return [board["name"] for board in found(wire, "find_boards", **arguments)["boards"]]


def test_past_a_hundred_tools_only_four_are_listed_and_the_rest_still_work(farm):
    assert names_in(farm.wire) == FEW
    assert farm.wire.result("resources/list")["resources"] == []
    assert text_of(farm.wire.call("roses_soil_read")) == "5"


def test_boards_are_found_by_name_tag_description_and_part(farm):
    wire = farm.wire
    assert boards_with(wire, tags=["GARDEN"]) == ["broken", "gone", "lawn", "pond", "roses"]
    assert boards_with(wire, tags=["garden", "front"]) == ["lawn"]
    assert boards_with(wire, query="waters LAWN") == ["lawn"]
    assert boards_with(wire, query="board-59") == ["board-59"]
    assert boards_with(wire, part="soil", tags=["garden"]) == ["broken", "gone", "lawn", "roses"]
    pond = {"name": "pond", "online": True, "tags": ["garden", "water"], "parts": ["pump"]}
    assert found(wire, "find_boards", part="pump")["boards"] == [pond]
    first = found(wire, "find_boards")
    assert len(first["boards"] + boards_with(wire, offset=first["next_offset"])) == first["total"]


def test_a_board_is_described_in_the_names_that_call_board_takes(farm):
    described = found(farm.wire, "describe_board", board="board-7")
    assert [tool["name"] for tool in described["tools"]] == ["soil_read", "lamp_set"]
    assert described["resourceTemplates"][0]["uriTemplate"] == "device://sensors/{id}"
    assert "offline" in found(farm.wire, "describe_board", board="attic")["problem"]


def test_a_read_across_boards_names_each_failure(farm):
    result = found(farm.wire, "read_boards", part="soil")
    assert result["readings"].keys() == {"roses", "lawn", *CROWD}
    assert (result["readings"]["roses"], result["readings"]["lawn"]) == ({"value": 5}, {"value": 4})
    assert result["failed"].keys() == {"broken", "gone", "attic"}
    assert "wiring" in result["failed"]["broken"] and "offline" in result["failed"]["gone"]
    some = found(farm.wire, "read_boards", part="heap", boards=["pond", "roses", "nobody"])
    assert list(some["readings"]) == ["pond"] and some["failed"].keys() == {"roses", "nobody"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_confirm_holds_through_call_board(farm, mode):
    def switch(on):
        return "call_board", {"board": "pond", "tool": "pump_set", "arguments": {"on": on}}

    async def agree(context, params):
        assert not farm.pond.level(26)
        form = params.requested_schema["properties"]
        return types.ElicitResult(action="accept", content=dict.fromkeys(form, True))

    async with Client(url_of(farm.gateway), mode=mode) as unaskable:
        assert (await unaskable.call_tool(*switch(True))).is_error and not farm.pond.level(26)
        async with Client(url_of(farm.gateway), mode=mode, elicitation_callback=agree) as client:
            assert not (await client.call_tool(*switch(True))).is_error
            farm.pond.until(lambda: farm.pond.level(26))
        assert not (await unaskable.call_tool(*switch(False))).is_error
        farm.pond.until(lambda: not farm.pond.level(26))


@pytest.mark.parametrize(
    ("tool", "arguments", "complaint"),
    [
        ("call_board", {"board": "nobody", "tool": "drip"}, "No board is named nobody"),
        ("call_board", {"board": "roses", "tool": "drip", "on": True}, "Invalid argument on"),
        ("find_boards", {"tags": "garden"}, "Invalid argument tags"),
        ("read_boards", {}, "Invalid argument part"),
    ],
)
def test_a_mistake_is_explained(farm, tool, arguments, complaint):
    result = farm.wire.result("tools/call", name=tool, arguments=arguments)
    assert result["isError"] and complaint in text_of(result)


async def test_an_idle_board_is_hung_up_on_and_the_next_call_reaches_it(farm, monkeypatch):
    monkeypatch.setattr(fleet, "IDLE_SECONDS", 0)
    monkeypatch.setattr(fleet, "TIDY_SECONDS", 0.05)
    boards = fleet.Fleet([targets.at(farm.broker.client_url, None)], 30, follow=True)
    async with boards.running(), asyncio.timeout(60):
        for _ in range(2):
            result = await boards.request("tools/call", Caller(), {"name": "board-3_soil_read"})
            assert text_of(result) == "41"
            while any(upstream.link for upstream in boards.upstreams.values()):
                await asyncio.sleep(0.02)


def test_the_terminal_has_them_too(farm):
    call = "call", "read_boards", "part=soil", "query=roses", "-b", farm.broker.client_url
    assert json.loads(farm.user.output(*call))["readings"] == {"roses": {"value": 5}}
