"""What must hold over every transport, as the official client sees it."""

import asyncio
import contextlib
import uuid

import pytest
from mcp import types
from mcp.shared.exceptions import MCPError

from support.transports import BIG_TEXT, CHANNELS, PATIENCE, Served, until

pytestmark = pytest.mark.anyio

ERAS = {"auto": "2026-07-28", "legacy": "2025-11-25"}
CASES = [(way, "micropython", mode) for way in ("http", *CHANNELS) for mode in ERAS]
CASES += [("sse", "micropython", "legacy"), ("stdio", "cpython", "auto")]
CASES += [("websocket", "cpython", "legacy"), ("dial", "cpython", "auto")]
CASES += [("mqtt", "cpython", "auto")]


@pytest.fixture(params=CASES, ids="-".join)
def connect(request, served):
    way, runtime, mode = request.param

    def connect(**options):
        return served(way, runtime).client(mode, **options)

    connect.way, connect.runtime, connect.mode = request.param
    connect.version = ERAS[mode]
    return connect


async def said(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return "".join(block.text for block in result.content)


async def begin_gate(client):
    tag = uuid.uuid4().hex
    waiting = asyncio.create_task(said(client, "gate", tag=tag))
    await diary_says(client, tag, "waiting")
    return tag, waiting


async def diary_says(client, tag, text):
    async def check():
        return await said(client, "peek", tag=tag) == text

    await until(check)


async def test_tools_resources_and_prompts(connect):
    async with connect() as client:
        assert client.protocol_version == connect.version
        first = await client.list_tools()
        second = await client.list_tools(cursor=first.next_cursor)
        names = [tool.name for tool in first.tools + second.tools]
        assert names[:6] == ["say.back", "add", "gate", "open", "peek", "chatter"]
        assert await said(client, "add", a=2, b=3) == "5"
        assert (await client.call_tool("add", {"a": 2, "b": -1})).is_error
        assert (await client.read_resource("note://one")).contents[0].text == "first"
        prompt = await client.get_prompt("greet", {"who": "Ada"})
        assert prompt.messages[0].content.text == "Hello, Ada"
        with pytest.raises(MCPError) as refusal:
            await client.call_tool("absent", {})
        assert refusal.value.code == -32602


async def test_large_messages_arrive_whole(connect):
    text = "".join(f"{number} é温😀\n" for number in range(240))
    assert len(text.encode()) > 3200  # with its escapes and its envelope, nearly the limit
    with Served(connect.way, connect.runtime) as fresh:  # whose heap no other test has cut up
        async with fresh.client(connect.mode) as client:
            assert await said(client, "say.back", text=text) == text
            file, small = await asyncio.gather(
                client.read_resource("file://big.txt"), said(client, "say.back", text="meanwhile")
            )
            assert (file.contents[0].text, small) == (BIG_TEXT, "meanwhile")


async def test_calls_overlap_and_one_can_be_cancelled(connect):
    async with connect() as client:
        (kept, first), (dropped, second) = await begin_gate(client), await begin_gate(client)
        second.cancel()
        await diary_says(client, dropped, "cancelled")
        await said(client, "open", tag=kept)
        assert await first == kept


async def test_progress_and_questions_reach_the_client_and_prints_do_not(connect):
    steps = []

    async def on_progress(progress, total, message):
        steps.append(progress)

    async def on_question(context, params):
        return types.ElicitResult(action="accept", content={"sure": True})

    async with connect(elicitation_callback=on_question) as client:
        result = await client.call_tool("chatter", {}, progress_callback=on_progress)
        assert (result.content[0].text, steps) == ("done", [1, 2, 3])
        assert await said(client, "ask", tag=uuid.uuid4().hex) == "ran True"


@pytest.mark.filterwarnings("ignore:.*subscribe")
async def test_a_subscriber_hears_of_a_change(connect):
    heard = asyncio.Queue()
    async with connect(message_handler=heard.put) as client:
        if connect.version == ERAS["auto"]:
            async with client.listen(resource_subscriptions=["note://one"]) as events:
                await said(client, "touch")
                news = await asyncio.wait_for(anext(aiter(events)), PATIENCE)
        else:
            await client.subscribe_resource("note://one")

            async def touched():  # over HTTP, the client's stream may not be open yet
                await said(client, "touch")
                with contextlib.suppress(TimeoutError):
                    return await asyncio.wait_for(heard.get(), 2)
                return None

            news = (await until(touched)).params
        assert str(news.uri) == "note://one"
