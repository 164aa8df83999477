"""The gateway and the commands, with boards on real Mosquitto."""

import asyncio
import contextlib
import json
import signal
import socket
from types import SimpleNamespace

import pytest
from mcp import Client, StdioServerParameters, types

from bench.mosquitto import CLIENT, password_of
from chipmcp.mqtt import packets
from chipmcp_tools import registry
from chipmcp_tools.errors import UserError
from chipmcp_tools.gateway import targets
from chipmcp_tools.gateway.names import guest_prefix
from chipmcp_tools.program import free_port
from support.gateway import User, shed, url_of
from support.mqtt import Mosquitto, party
from support.relay import faulty_link
from support.wire import Wire, eventually, text_of

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]
both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("home"))
    with contextlib.ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(["roses", "basil", "late", "other"]))
        roses = stack.enter_context(shed("roses", broker, "garden"))
        stack.enter_context(shed("basil", broker))
        user.output("boards", "add", "home", broker.client_url)
        gateway = stack.enter_context(user.http_gateway())
        wire = Wire(gateway.port, "/mcp")
        yield SimpleNamespace(user=user, broker=broker, roses=roses, gateway=gateway, wire=wire)
    assert "pw-of" not in gateway.printed()


def tools_of(wire):
    return {tool["name"] for tool in wire.result("tools/list")["tools"]}


async def soon(condition):
    return await asyncio.to_thread(eventually, condition, 60)


async def begin_pump(wire, board, name):
    before = board.console().count("pump on")
    call = asyncio.create_task(asyncio.to_thread(wire.call, f"{name}_pump"))
    await soon(lambda: board.console().count("pump on") > before)
    return call


def test_watch_follows_a_board_that_is_found_by_its_presence(home):
    level = int(home.wire.text("basil_drip"))
    with home.user.running("watch", "basil+device://sensors/soil", "--count", 2) as watch:
        eventually(lambda: f'"value":{level}' in watch.printed(), 60)
        home.wire.call("basil_drip")
        assert watch.wait(60) == 0 and f'"value":{level + 1}' in watch.printed()


async def test_connect_sets_a_client_up_with_all_boards(home):
    settings = json.loads(home.user.output("connect", "claude-desktop", "--all"))
    command = StdioServerParameters(**settings["mcpServers"]["chipmcp"], env=home.user.env)
    async with Client(command, mode="legacy") as client:
        assert "roses" in client.instructions
        assert (await client.call_tool("roses_soil_read", {})).content[0].text.isdigit()


def suggesting(broker, filters):
    """Mosquitto suggests none, so a link to it adds them to its CONNACK."""
    login = map(packets.string, (b"probe", CLIENT.encode(), password_of(CLIENT).encode()))
    with socket.create_connection(("127.0.0.1", broker.client_port), 30) as link:
        link.sendall(packets.packet(0x10, b"\0\4MQTT\5\xc2\0\x0f\0", *login))
        usual = link.recv(100)
    added = packets.user_property(b"MCP-SERVER-NAME-FILTERS", filters)
    connack = packets.packet(0x20, b"\0\0", packets.counted(usual[5:], added))
    return faulty_link(broker.client_port, {usual: connack})


def test_the_brokers_name_filters_say_which_boards_to_look_for(home):
    account = home.broker.client_url.rpartition("@")[0]
    with suggesting(home.broker, b'["chipmcp/roses", "other/#"]') as place:
        listing = home.user.output("tools", f"{account}@{place}")
    assert "roses_pump" in listing and "basil" not in listing
    with suggesting(home.broker, b"chipmcp/roses") as place:
        assert "not a JSON array" in home.user.run("tools", f"{account}@{place}").stderr


def test_a_wrong_password_is_named_and_not_shown(home):
    url = home.broker.client_url.replace("pw-of", "guess")
    complaint = home.user.complaint("read", "basil+device://sensors/soil", "-b", url)
    assert "refused the connection (" in complaint and "guess" not in complaint


@both_eras
async def test_an_app_keeps_its_scheme(home, mode):
    async with Client(url_of(home.gateway), mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        uri = tools["basil_soil_read"].meta["ui"]["resourceUri"]
        content = (await client.read_resource(uri)).contents[0]
        assert (uri, content.uri, content.text) == ("ui://basil+shed/app", uri, "<p>basil")


async def test_a_board_comes_loses_power_in_a_call_and_returns(home):
    heard = asyncio.Queue()
    async with Client(url_of(home.gateway), message_handler=heard.put) as client:
        async with client.listen(tools_list_changed=True):
            with shed("late", home.broker) as board:
                await asyncio.wait_for(heard.get(), 30)
                await soon(lambda: "late_pump" in tools_of(home.wire))
                call = await begin_pump(home.wire, board, "late")
                board.process.kill()
                assert "may have run, and was not sent again" in text_of(await call)
    await soon(lambda: "late_pump" not in tools_of(home.wire))
    refusal = text_of(home.wire.call("late_pump"))
    assert refusal == "late is offline: it is not on the broker. Nothing was sent."
    with shed("late", home.broker) as board:
        await soon(lambda: text_of(home.wire.call("late_soil_read")) == "4")
        assert "pump on" not in board.console()


async def test_a_gateway_that_dies_in_a_call_ends_it_and_its_neighbour_carries_on(home):
    with home.user.running("gateway", "--http", port := free_port()) as second:
        await soon(lambda: "ready at" in second.printed())
        call = await begin_pump(Wire(port, "/mcp"), home.roses, "roses")
        second.kill()
        await asyncio.wait([call])
        assert call.exception()
    await soon(lambda: home.roses.console().endswith("pump on\npump off\n"))
    assert text_of(home.wire.call("roses_soil_read")).isdigit()


async def test_the_broker_restarts_in_a_call(home):
    call = await begin_pump(home.wire, home.roses, "roses")
    runs = home.roses.console().count("pump on")
    home.broker.kill()
    assert "may have run, and was not sent again" in text_of(await call)
    assert "Nothing was sent" in text_of(home.wire.call("roses_pump"))
    home.broker.start()
    await soon(lambda: text_of(home.wire.call("roses_soil_read")).isdigit())
    await soon(lambda: "basil_drip" in tools_of(home.wire))
    assert home.roses.console().count("pump on") == home.roses.console().count("pump off") == runs


async def test_a_call_that_is_held_up_past_the_timeout_never_runs(home):
    with shed("late", home.broker) as board, home.user.http_gateway("--timeout", 1) as gateway:
        wire = Wire(gateway.port, "/mcp")
        await soon(lambda: text_of(wire.call("late_soil_read")) == "4")
        board.process.send_signal(signal.SIGSTOP)
        try:
            assert "it does not answer" in text_of(wire.call("late_drip"))
            await asyncio.sleep(1)
        finally:
            board.process.send_signal(signal.SIGCONT)
        await soon(lambda: text_of(wire.call("late_soil_read")).isdigit())
        assert text_of(wire.call("late_soil_read")) == "4"


async def test_another_makers_server_is_met_with_initialize(home):
    """Like Espressif's, it ignores anything else on its control topic."""
    results = {
        "initialize": {
            "protocolVersion": "2024-11-05",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "other", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "beep", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "beep"}]},
    }

    async def serve(server):
        async for message in server.client.messages:
            request = json.loads(message.payload)
            is_control = message.topic.value == server.control
            if "id" in request and is_control == (request["method"] == "initialize"):
                client = dict(message.properties.UserProperty)["MCP-MQTT-CLIENT-ID"]
                result = results.get(request["method"], {})
                reply = json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result})
                await server.publish(f"$mcp-rpc/{client}/other/chipmcp/other", reply)

    async with party(home.broker.board_url("other"), "other") as server:
        await server.subscribe(server.control, "$mcp-rpc/+/other/#")
        serving = asyncio.create_task(serve(server))
        await server.publish(server.presence, '{"params":{"server_name":"roses"}}', retain=True)
        await soon(lambda: "other_beep" in tools_of(home.wire))
        assert text_of(await asyncio.to_thread(home.wire.call, "other_beep")) == "beep"
        await server.publish(server.presence, b"", retain=True)
        serving.cancel()


def test_a_registered_board_that_is_away_is_reached_through_the_broker(home, tmp_path, monkeypatch):
    user = User(tmp_path)
    monkeypatch.setenv("CHIPMCP_CONFIG_DIR", user.env["CHIPMCP_CONFIG_DIR"])
    away = f"http://127.0.0.1:{free_port()}/mcp"
    registry.add(registry.Board("roses", away, unique_id="0a0b"))
    registry.add(registry.Board("basil", away, unique_id="another"))
    registry.add(targets.find(f"home={home.broker.client_url}", None))
    done = user.run("tools", "--json")
    boards = {tool["name"].partition("_")[0] for tool in json.loads(done.stdout)}
    assert {"roses", "home-basil"} <= boards and not {"home-roses", "basil"} & boards
    assert done.stderr == "chipmcp: basil is offline: the connection was refused\n"


async def test_a_session_that_ends_gives_up_its_subscriptions(home):
    """A board takes 16. Past that the gateway would poll, and report every resource as changed."""
    heard, soil = asyncio.Queue(), "roses+device://sensors/soil"

    async def note(message):
        if isinstance(message, types.ResourceUpdatedNotification):
            heard.put_nowait(message.params.uri)

    for visit in range(3):
        async with Client(url_of(home.gateway), mode="legacy", message_handler=note) as client:
            for number in range(7):
                await client.subscribe_resource(f"roses+device://sensors/{visit}-{number}")
            await client.subscribe_resource(soil)
            while heard.empty():  # the client's stream may not be open yet
                await client.call_tool("roses_drip", {})
                await asyncio.sleep(0.1)
        assert {heard.get_nowait() for _ in range(heard.qsize())} == {soil}


def test_a_brokers_address_keeps_its_password_apart(monkeypatch, tmp_path):
    monkeypatch.setenv("CHIPMCP_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("CHIPMCP_TOKEN", "for-boards-only")
    broker = targets.find("home=MQTTS://me:p%40ss@example.org:8884/", None)
    assert (broker.url, broker.token) == ("mqtts://me@example.org:8884", "p@ss")
    registry.add(broker)
    assert targets.find("mqtts://example.org:8884", None) == broker
    assert targets.find("mqtts://you@example.org:8884", None).token is None
    assert targets.find("mqtt://example.org", None).token is None
    with pytest.raises(UserError, match="not an address"):
        targets.find("mqtt://example.org/topic", None)


def test_ids_that_differ_never_share_a_prefix():
    ids = ["pump-1", "pump_1", "Pump-1", "pump.1", "1", "b1", "é", "x" * 40, "x" * 41]
    assert len({guest_prefix(each) for each in ids}) == len(ids)
    assert guest_prefix("pump-1") == "pump-1"
