"""What must hold over every transport with one channel, message by message."""

import asyncio
import json
import uuid

import pytest

from chipmcp.transport.lines import Lines
from support.transports import CHANNELS, ROOMY, answer_to, anywhere, call, next_json, request, until

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("way", CHANNELS)
async def test_bad_messages_get_errors_and_the_channel_goes_on(served, way):
    async with served(way).channel() as channel:
        for bad, code in (b"{", -32700), (b"[]", -32600), (request("nothing"), -32601):
            await channel.send(bad)
            assert (await next_json(channel))["error"]["code"] == code
        await channel.send(b'{"jsonrpc":"2.0","method":"notifications/unknown"}')
        await channel.send(b"[%s,%s]" % (call("chatter", 7), call("add", 8, a=1, b=1)))
        assert {reply["id"] for reply in await next_json(channel)} == {7, 8}


@pytest.mark.parametrize("way", CHANNELS)
async def test_a_burst_is_answered_in_full(served, way):
    async with served(way).channel() as channel:

        async def burst():
            for number in range(100):
                await channel.send(call("add", number, a=number + 20, b=1))

        sending = asyncio.create_task(burst())
        replies = [await next_json(channel) for _ in range(100)]
        await sending
    sums = {reply["id"]: json.loads(reply["result"]["content"][0]["text"]) for reply in replies}
    assert sums == {number: number + 21 for number in range(100)}


@pytest.mark.parametrize("way", ["stdio", "serial", "mqtt", "lines", "memory"])
async def test_a_message_past_the_limit_is_refused_by_its_id(served, way):
    async with served(way).channel() as channel:
        await channel.send(call("say.back", "mine", text="x" * 17000))
        reply = await next_json(channel)
        assert reply["id"] == "mine"
        assert "limit on body (4096 bytes), so nothing ran" in reply["error"]["message"]
        assert await answer_to(channel, call("say.back", text="next")) == "next"


@pytest.mark.parametrize("way", ["stdio", "serial", "websocket", "mqtt", "memory"])
async def test_a_file_that_cannot_be_sent_becomes_an_error(served, way):
    (served(way).folder / "folder").mkdir()
    async with served(way).channel() as channel:
        await channel.send(request("resources/read", 5, uri="file://folder"))
        reply = await next_json(channel)
        assert (reply["id"], reply["error"]["code"]) == (5, -32603)
        assert await answer_to(channel, call("say.back", text="next")) == "next"


@pytest.mark.parametrize("way", ["serial", "websocket", "mqtt", "lines", "memory"])
async def test_a_client_that_leaves_has_its_calls_cancelled_and_leaves_nothing(served, way):
    async def visit():
        tag = uuid.uuid4().hex
        async with served(way).channel() as channel:
            await channel.send(request("resources/subscribe", uri="note://one"))
            await next_json(channel)
            await channel.send(call("gate", 2, tag=tag))
            assert await answer_to(channel, call("peek", tag=tag)) == "waiting"
        async with served(way).channel() as channel:

            async def cancelled():
                return await answer_to(channel, call("peek", tag=tag)) == "cancelled"

            await until(cancelled)
            return int(await answer_to(channel, call("heap")))

    # A call or session left behind would be 2 KB a visit. A reading may include one overlay.
    heaps = [await visit() for _ in range(30)]
    assert min(heaps[-3:]) - min(heaps[:3]) < 5000 + 30 * 200, heaps  # the diary's entries


async def test_a_message_of_any_size_is_taken_or_refused_and_never_overflows_the_heap():
    with anywhere("lines", limits={"body": 300_000}) as board:
        reader, writer = await asyncio.open_connection("127.0.0.1", board.port)
        channel, taken = Lines(reader, writer, ROOMY), []
        for size in range(2000, 60_000, 1000):
            await channel.send(call("say.back", size, text="x" * size))
            reply = await next_json(channel)
            taken.append("result" in reply)
            assert reply["id"] == size
            assert ("x" * size if taken[-1] else "free memory, so nothing ran") in str(reply)
        writer.close()
        assert all(taken[:3]) and not taken[-1] and board.console() == "started\n"
