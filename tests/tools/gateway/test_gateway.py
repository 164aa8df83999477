"""The gateway before MicroPython boards and an older stdio server, for clients of both eras."""

import asyncio
import contextlib
import json
import re
from types import SimpleNamespace

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from chipmcp_tools.program import free_port
from support.gateway import CHIPMCP, NOTES, TOKEN, User, lamp, url_of
from support.wire import Wire, eventually, text_of

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]
both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("home"))
    with lamp("hall", TOKEN) as hall, lamp("study") as study:
        user.output("boards", "add", "hall", url_of(hall), "--token", TOKEN)
        user.output("boards", "add", "The_Study", f"127.0.0.1:{study.port}/mcp_server")
        user.output("boards", "add", "attic", free_port())
        user.output("boards", "add", "notes", "--env", "NOTES_KEY=opal", "--", *NOTES)
        with user.http_gateway() as gateway:
            eventually(lambda: gateway.printed().count("is online") == 3, 60)
            yield SimpleNamespace(user=user, hall=hall, study=study, gateway=gateway)
        assert TOKEN not in gateway.printed()


def connect(home, mode, **options):
    return Client(url_of(home.gateway), mode=mode, read_timeout_seconds=30, **options)


async def agree(context, params):
    return types.ElicitResult(action="accept", content={"sure": True})


@contextlib.asynccontextmanager
async def listening(home, mode, *uris):
    """Yield a client, and a function that waits for a notification."""
    heard = asyncio.Queue()

    async def wait_for(method, uri=None):
        async with asyncio.timeout(20):
            while (message := await heard.get()).method != f"notifications/{method}":
                pass
        assert getattr(message.params, "uri", None) == uri

    async with connect(home, mode, message_handler=heard.put) as client:
        if mode == "legacy":
            for uri in uris:
                await client.subscribe_resource(uri)
            yield client, wait_for
        else:
            async with client.listen(tools_list_changed=True, resource_subscriptions=uris):
                yield client, wait_for


@both_eras
async def test_names_are_prefixed_and_portable(home, mode):
    async with connect(home, mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {"hall_lamp_set", "the-study_lamp_set", "notes_ask", "notes_crash"} <= set(tools)
        assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in tools)
        assert tools["hall_lamp_set"].title == "hall: Set"
        assert tools["hall_lamp_set"].input_schema["properties"]["level"]["maximum"] == 100
        assert "hall, the-study: Mind the bulb." in client.instructions


@both_eras
async def test_a_call_reaches_its_own_board_alone(home, mode):
    level = len(mode)
    async with connect(home, mode) as client:
        await client.call_tool("the-study_lamp_set", {"level": 99})
        result = await client.call_tool("hall_lamp.set", {"level": level})
        assert result.structured_content == {"name": "hall", "level": level}
        assert '"level":99' in Wire(home.study.port).read("lamp://state")["text"]
        assert (await client.call_tool("hall_lamp_set", {"level": 101})).is_error
        assert (await client.call_tool("notes_environment")).content[0].text == "opal"
        with pytest.raises(MCPError, match="Did you mean hall_lamp_set"):
            await client.call_tool("hall_lamp_sat")
        with pytest.raises(MCPError, match="names no board"):
            await client.call_tool("echo")


@both_eras
async def test_the_board_sees_the_client_and_its_exact_arguments(home, mode):
    arguments = {"text": "é温😀\n", "flag": None, "numbers": [1]}
    info = types.Implementation(name="desk", version="1")
    async with connect(home, mode, client_info=info) as client:
        await client.list_tools()
        result = await client.call_tool("hall_echo", arguments)
    assert result.structured_content == {"arguments": arguments, "client": "desk via gateway"}


@both_eras
async def test_resources_prompts_and_completion(home, mode):
    async with connect(home, mode) as client:
        uris = {resource.uri for resource in (await client.list_resources()).resources}
        assert {"hall+lamp://state", "the-study+lamp://state", "notes+notes://today"} <= uris
        link = (await client.call_tool("the-study_point")).content[0]
        [content] = (await client.read_resource(link.uri)).contents
        assert content.uri == "the-study+lamp://state" and '"study"' in content.text

        template = (await client.list_resource_templates()).resource_templates[0].uri_template
        ref = types.ResourceTemplateReference(uri=template)
        assert (await client.complete(ref, {"name": "id", "value": "l"})).completion.values == [
            "lux"
        ]
        assert (await client.read_resource(template.format(id="lux"))).contents[
            0
        ].text == "hall lux"
        with pytest.raises(MCPError) as missing:
            await client.read_resource("hall+lamp://nothing")
        assert missing.value.code == (-32002 if mode == "legacy" else -32602)
        assert missing.value.data["uri"] == "hall+lamp://nothing"

        name = (await client.list_prompts()).prompts[0].name
        ref = types.PromptReference(name=name)
        values = (await client.complete(ref, {"name": "room", "value": "s"})).completion.values
        prompt = await client.get_prompt(name, {"room": values[0]})
        assert prompt.messages[0].content.text == "hall in the study"


@both_eras
async def test_progress_and_logs_come_in_order_before_the_result(home, mode):
    news = []

    async def progress(*report):
        news.append(report)

    async def log(params):
        news.append(params.data)

    async with connect(home, mode, logging_callback=log, log_level="info") as client:
        result = await client.call_tool("hall_fade", progress_callback=progress)
        news.append(result.content[0].text)
    assert news == ["fading", (1, 3, "step"), (2, 3, "step"), (3, 3, "step"), "faded"]


@both_eras
async def test_a_question_reaches_the_user_and_the_motor_pulses_once(home, mode):
    pulses = home.hall.console().count("pulse")
    async with connect(home, mode, elicitation_callback=agree) as client:
        result = await client.call_tool("hall_water")
    assert result.structured_content == {"action": "accept", "content": {"sure": True}}
    async with connect(home, mode) as client:
        assert (await client.call_tool("hall_water")).content[0].text == "cannot ask"
    assert home.hall.console().count("pulse") == pulses + 1


@both_eras
async def test_roots_and_sampling_in_one_round(home, mode):
    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri="file:///garden")])

    async def sample(context, params):
        content = types.TextContent(text="Hello")
        return types.CreateMessageResult(role="assistant", content=content, model="m")

    async with connect(home, mode, list_roots_callback=roots, sampling_callback=sample) as client:
        assert (await client.call_tool("hall_survey")).content[0].text == "file:///garden Hello"


@both_eras
async def test_an_older_servers_question_reaches_the_user_and_it_runs_once(home, mode):
    async with connect(home, mode, elicitation_callback=agree) as client:
        first, second = [(await client.call_tool("notes_ask")).content[0].text for _ in range(2)]
    assert second == f"accept {int(first.split()[1]) + 1}"


def test_a_held_call_is_resumed_once_and_only_as_itself(home):
    wire = Wire(home.gateway.port, "/mcp").modern(elicitation={})
    asked = wire.call("notes_ask")
    answers = dict.fromkeys(asked["inputRequests"], {"action": "decline"})
    again = {"requestState": asked["requestState"], "inputResponses": answers}
    assert wire.error("tools/call", name="notes_touch", arguments={}, **again)["code"] == -32602
    # The pipe cannot show whose question the next one is, so it goes to nobody.
    stranger = Wire(home.gateway.port, "/mcp").modern(elicitation={})
    assert "which client" in stranger.error("tools/call", name="notes_ask")["message"]
    done = wire.result("tools/call", name="notes_ask", arguments={}, **again)
    assert text_of(done).startswith("decline")
    assert wire.error("tools/call", name="notes_ask", arguments={}, **again)["code"] == -32602


@both_eras
async def test_updates_reach_those_who_subscribed(home, mode):
    uris = "hall+lamp://state", "notes+notes://today"
    async with listening(home, mode, *uris) as (client, wait_for):
        await client.call_tool("the-study_lamp_set", {"level": 1})
        Wire(home.hall.port, token=TOKEN).call("lamp.set", level=1)
        await wait_for("resources/updated", uris[0])
        await client.call_tool("notes_touch")
        await wait_for("resources/updated", uris[1])


@pytest.mark.parametrize(("mode", "board"), [("auto", "hall"), ("legacy", "the-study")])
async def test_a_new_tool_is_announced(home, mode, board):
    async with listening(home, mode) as (client, wait_for):
        await client.call_tool(f"{board}_grow")
        await wait_for("tools/list_changed")
        assert f"{board}_grown" in [tool.name for tool in (await client.list_tools()).tools]


@both_eras
async def test_cancelling_a_call_stops_it_on_the_board(home, mode):
    runs = home.hall.console().count("pump off") + 1
    async with connect(home, mode) as client:
        call = asyncio.create_task(client.call_tool("hall_pump"))
        await asyncio.to_thread(eventually, lambda: home.hall.console().count("pump on") == runs)
        call.cancel()
        await asyncio.to_thread(eventually, lambda: home.hall.console().count("pump off") == runs)


async def test_a_burst_far_past_the_boards_connections_is_served(home):
    async with connect(home, "auto") as client:
        calls = [client.call_tool("hall_echo", {"numbers": [n]}) for n in range(40)]
        results = await asyncio.gather(*calls)
    assert [one.structured_content["arguments"]["numbers"][0] for one in results] == [*range(40)]


def test_a_local_server_that_crashes_is_started_again(home):
    wire = Wire(home.gateway.port, "/mcp").modern()
    assert "may have run" in text_of(wire.call("notes_crash"))
    eventually(lambda: text_of(wire.call("notes_environment")) == "opal", 60)


@both_eras
async def test_one_board_over_stdio_keeps_its_names(home, mode):
    arguments = [
        *CHIPMCP[1:],
        "gateway",
        f"http://user:{TOKEN}@127.0.0.1:{home.hall.port}/mcp_server",
    ]
    command = StdioServerParameters(command=CHIPMCP[0], args=arguments, env=home.user.env)
    async with Client(command, mode=mode, elicitation_callback=agree) as client:
        assert "lamp_set" in [tool.name for tool in (await client.list_tools()).tools]
        assert '"hall"' in (await client.read_resource("lamp://state")).contents[0].text
        assert (await client.call_tool("water")).structured_content["action"] == "accept"


def test_it_answers_what_it_was_sent_and_exits_at_the_end_of_its_input(home):
    params = {"name": "hall_lamp_set", "arguments": {"level": 8}, "_meta": Wire(0).modern().meta}
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    done = home.user.run("gateway", "hall", "attic", stdin=None, input=line + "\n")
    assert done.returncode == 0
    assert json.loads(done.stdout)["result"]["structuredContent"]["level"] == 8
