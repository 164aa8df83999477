"""What MQTT adds to the other transports, on real Mosquitto with the shipped configuration."""

import asyncio
import contextlib
import json
import re
import signal
import uuid

import aiomqtt
import pytest

from chipmcp import Server, mqtt
from chipmcp_tools.program import free_port
from support.mqtt import DISCOVER, FAREWELL, Mosquitto, party, talking
from support.transports import (
    answer_to,
    anywhere,
    call,
    certify,
    next_json,
    request,
    until,
)
from support.wire import Wire, eventually

pytestmark = pytest.mark.anyio


@pytest.fixture
def home(served):
    return served("mqtt")


@pytest.fixture
def broker():
    with Mosquitto(["anywhere", "neighbour"]) as broker:
        yield broker


def board_on(url, limits=None, **options):
    return anywhere("mqtt", mqtt={"url": url, **options}, limits=limits or {})


def says(board, text, count=1):
    return asyncio.to_thread(eventually, lambda: board.console().count(text) >= count, 60)


async def was_run(client, tag):
    return await answer_to(client, call("peek", tag=tag)) != "unseen"


def properties_of(message):
    return dict(message.properties.UserProperty)


async def test_the_presence_is_retained_until_the_power_goes(broker):
    options = {"description": 'A "lamp" é', "meta": {"tags": ["hall"]}}
    with board_on(broker.board_url("anywhere"), **options) as board:
        await says(board, "connected")
        async with party(broker.client_url) as client:
            await client.subscribe("$mcp-server/presence/+/#")
            online = await client.message()
            assert online.retain and online.topic.value == client.presence
            assert properties_of(online)["MCP-COMPONENT-TYPE"] == "mcp-server"
            assert properties_of(online)["MCP-MQTT-CLIENT-ID"] == "anywhere"
            announced = json.loads(online.payload)
            assert announced["method"] == "notifications/server/online"
            assert announced["params"] == {
                "server_name": "chipmcp/anywhere",
                "description": 'A "lamp" é',
                "meta": {"tags": ["hall"], "chipmcp": {"tools": 12}},
            }
            board.process.kill()
            assert (await client.message()).payload == b""


async def test_news_goes_to_the_capability_topic(home):
    async with talking(home.broker) as client:
        await client.send(request("resources/subscribe", uri="note://one"))
        await client.send(call("touch", 2))
        topics = [(await client.message()).topic.value for _ in range(3)]
        assert topics == [client.rpc, client.rpc, client.news]


async def test_the_control_topic_takes_a_read_and_never_a_call(home):
    tag = uuid.uuid4().hex
    async with talking(home.broker, begin=False) as client:
        await client.publish(client.control, request("resources/read", uri="note://one"))
        assert (await next_json(client))["result"]["contents"][0]["text"] == "first"
        for data in call("gate", tag=tag), b"[%s]" % call("gate", tag=tag), b"", b"\xff{":
            await client.publish(client.control, data)
            assert "nothing ran" in (await next_json(client))["error"]["message"]
        await client.publish(client.rpc, call("gate", tag=tag))  # with no handshake
        await client.begin()
        assert not await was_run(client, tag)


async def test_nothing_retained_or_queued_runs_after_a_reboot(broker):
    url = broker.board_url("anywhere")
    async with party(broker.client_url) as client:
        await client.subscribe(client.rpc)
        with board_on(url):
            await client.await_presence()
            await client.begin()
            await client.publish(client.rpc, call("gate", tag="retained"), qos=1, retain=True)
            assert not await was_run(client, "retained")
        await client.publish(client.control, DISCOVER.replace(b"hello", b"old"), retain=True)
        for qos in 1, 2:
            await client.publish(client.rpc, call("gate", tag="queued"), qos=qos)
        with board_on(url) as board:
            await says(board, "connected")
            await client.publish(client.rpc, call("gate", tag="forgotten"), qos=1)
            await client.begin()
            for tag in "retained", "queued", "forgotten":
                assert not await was_run(client, tag)


async def test_a_call_past_its_deadline_does_not_start(home):
    async with talking(home.broker) as client:
        await client.send(call("peek", tag="clock"))
        clock = int(properties_of(await client.message())["CHIPMCP-CLOCK"])
        for milliseconds, runs in (-1, False), (600_000, True):
            deadline = "CHIPMCP-DEADLINE", f"{(clock + milliseconds) % 2**30:010d}"
            await client.publish(client.rpc, call("add", a=1, b=1), [deadline])
            assert ("nothing ran" not in str(await next_json(client))) == runs


async def test_a_call_that_waited_out_the_heartbeat_is_dropped_with_its_connection(broker):
    with board_on(broker.board_url("anywhere"), limits={"heartbeat_seconds": 2}) as board:
        async with talking(broker) as client:
            await client.send(call("block", ms=3500))
            await client.send(call("gate", tag="late"))
            await says(board, "connected", 2)
        assert Wire(board.port).text("peek", tag="late") == "unseen"


async def test_an_off_over_http_overtakes_a_call_that_waits_in_the_socket(broker):
    with board_on(broker.board_url("anywhere")) as board:
        async with talking(broker) as client:
            board.process.send_signal(signal.SIGSTOP)
            try:
                await client.publish(client.rpc, call("block", 1, ms=300), qos=1)
                await client.publish(client.rpc, call("valve", 2, on=True), qos=1)
                wire = Wire(board.port)
                off = wire.send(json.loads(call("valve", on=False)))
            finally:
                board.process.send_signal(signal.SIGCONT)
            wire.receive(off)
            await next_json(client), await next_json(client)
            assert (await answer_to(client, call("peek", tag="valve"))).endswith("off ")
            await client.send(call("valve", on=True))
            assert "isError" not in (await next_json(client))["result"]


async def test_one_board_can_neither_drive_nor_hear_nor_pose_as_another(broker):
    with board_on(broker.board_url("anywhere")) as board:
        async with (
            talking(broker) as owner,
            party(broker.board_url("neighbour"), identifier="anywhere") as neighbour,
        ):
            await owner.subscribe("$mcp-server/presence/+/#")
            assert (await owner.message()).retain
            await neighbour.subscribe("#", "$mcp-rpc/#", "$mcp-server/#")
            for topic, data in (
                (owner.control, DISCOVER),
                (owner.rpc, call("gate", tag="driven")),
                (owner.presence, b""),
                (owner.news, b"{}"),
                (f"$mcp-client/presence/{owner.client.identifier}", FAREWELL),
            ):
                await neighbour.publish(topic, data, qos=1)
            assert not await was_run(owner, "driven")  # and that reply was the next thing to come
            await neighbour.client.subscribe("after/all/that")
            assert not len(neighbour.client.messages)
        assert board.console().count("broker") == 1, "its connection was taken over"
    for url in (
        broker.board_url("neighbour").replace(str(broker.board_port), str(broker.client_port)),
        f"mqtt://127.0.0.1:{broker.board_port}",
    ):
        with pytest.raises(aiomqtt.MqttError, match="Not authorized|Bad user"):
            async with party(url):
                pass


async def test_the_idlest_client_gives_way_and_is_told(home):
    async with contextlib.AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(talking(home.broker)) for _ in range(6)]
        await asyncio.sleep(0.01)  # the board's clock counts milliseconds
        for client in clients[:1] + clients[2:]:
            assert await answer_to(client, call("add", a=1, b=1)) == "2"
        async with talking(home.broker) as newcomer:
            assert await answer_to(newcomer, call("add", a=1, b=2)) == "3"
        assert await clients[1].receive() == FAREWELL


async def test_a_farewell_ends_a_clients_calls(home):
    tag = uuid.uuid4().hex
    async with talking(home.broker) as client, talking(home.broker) as witness:
        await client.send(call("gate", tag=tag))
        await client.send(FAREWELL)

        async def is_cancelled():
            return await answer_to(witness, call("peek", tag=tag)) == "cancelled"

        await until(is_cancelled)


async def test_a_reply_that_the_broker_would_not_take_becomes_an_error():
    with Mosquitto(["anywhere"], settings="max_packet_size 5000") as broker:
        with board_on(broker.board_url("anywhere")) as board:
            (board.folder / "big.txt").write_text("x" * 6000)
            async with talking(broker) as client:
                await client.send(request("resources/read", uri="file://big.txt"))
                assert "broker allows (5000" in (await next_json(client))["error"]["message"]


@pytest.mark.parametrize("trouble", ["down", "slow", "password", "name"])
async def test_trouble_with_the_broker_is_told_and_holds_nothing_up(broker, trouble):
    url, reason = {
        "down": (f"mqtt://u:pw-of-u@127.0.0.1:{free_port()}", ""),
        "slow": (broker.board_url("anywhere"), "no answer"),
        "password": (broker.board_url("anywhere").replace("pw-of", "pw-of-not"), "account"),
        "name": (broker.board_url("neighbour"), "not under this board's name"),
    }[trouble]
    if trouble == "slow":
        broker.process.send_signal(signal.SIGSTOP)
    with board_on(url, limits={"heartbeat_seconds": 1} if trouble == "slow" else {}) as board:
        assert Wire(board.port).text("add", a=1, b=1) == "2"
        await says(board, "trying again", 2)
        assert re.findall(r"within (\d+) s", board.console())[:2] == ["1", "2"]
        assert reason in board.console() and "pw-of" not in board.console()
        assert "connected" not in board.console()


async def test_a_broker_may_name_the_server_and_may_talk_nonsense():
    """Mosquitto does neither, so a script stands for the broker."""
    name = b"\x26\x00\x0fMCP-SERVER-NAME\x00\x09hall/lamp"
    replies = [b"HTTP/1.1 400\r\n\r\n" * 9, b"\x20\x20\x00\x00\x1d" + name, b""]
    greetings = []

    async def answer(reader, writer):
        with contextlib.closing(writer):
            greetings.append(await reader.read(1000))
            writer.write(replies.pop(0) if replies else b"")

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as script:
        with board_on(f"mqtt://127.0.0.1:{script.sockets[0].getsockname()[1]}") as board:
            await says(board, "trying again", 3)
            assert "not asked for" in board.console() and "Traceback" not in board.console()
    assert b"$mcp-server/presence/anywhere/chipmcp/anywhere" in greetings[1]
    assert b"$mcp-server/presence/anywhere/hall/lamp" in greetings[2]


async def test_tls_is_verified(tmp_path):
    ca, _ = certify(tmp_path)
    stranger, _ = certify(tmp_path / "other")
    with Mosquitto(["anywhere"], (tmp_path / "localhost.pem", tmp_path / "key.pem")) as broker:
        url = broker.board_url("anywhere")
        for address, authority, outcome in (
            (url, ca, "connected"),
            (url, stranger, "certificate"),
            (url.replace("localhost", "127.0.0.1"), ca, "certificate"),
        ):
            with board_on(address, ca=authority) as board:
                await says(board, "broker")
                assert outcome in board.console()


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("mqtt://broker.invalid", "a user and a password"),
        ("mqtt://me@broker.invalid", "a user and a password"),
        ("mqtt://me:@127.0.0.1.invalid", "a user and a password"),
        ("http://me:secret@broker.invalid", "must look like"),
        ("mqtt://me:secret@broker.invalid:70000", "must look like"),
        ("mqtt://me:secret@broker.invalid/topic", "must look like"),
        ("mqtt://me:secret%@broker.invalid", "%25"),
        ("mqtt://me:secret%4@broker.invalid", "%25"),
    ],
)
def test_a_url_that_is_wrong_or_open_is_refused_before_anything_connects(url, complaint):
    with pytest.raises(ValueError, match=complaint) as refusal:
        mqtt.serve(Server("lamp", "1"), url)
    assert "secret" not in str(refusal.value)


def test_urls_as_people_write_them():
    parse = mqtt.options.parse
    assert parse(" MQTTS://me:p%40ss:é@Host/ ", False) == (
        "Host",
        8883,
        True,
        [b"me", "p@ss:é".encode()],
    )
    assert parse("mqtt://[::1]", False) == ("::1", 1883, False, [])
    assert parse("mqtt://broker.invalid:1", True) == ("broker.invalid", 1, False, [])
    with pytest.raises(ValueError, match="name in a topic"):
        mqtt.serve(Server("hall/lamp", "1"), "mqtt://localhost")
