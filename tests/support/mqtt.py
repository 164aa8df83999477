"""A client that does what MCP over MQTT says and no more, and shares no code with the gateway."""

import asyncio
import contextlib
import json
import uuid
from urllib.parse import urlsplit

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.subscribeoptions import SubscribeOptions

from bench.mosquitto import Mosquitto

__all__ = ["DISCOVER", "FAREWELL", "Mosquitto", "Party", "party", "talking"]

DISCOVER = b'{"jsonrpc":"2.0","id":"hello","method":"server/discover"}'
FAREWELL = b'{"jsonrpc":"2.0","method":"notifications/disconnected"}'
PATIENCE = 30


class Party:
    """One connection to the broker. As a channel, it talks to `board`."""

    def __init__(self, client, board):
        self.client, self.has_begun = client, False
        self.control = f"$mcp-server/{board}/chipmcp/{board}"
        self.presence = f"$mcp-server/presence/{board}/chipmcp/{board}"
        self.news = f"$mcp-server/capability/{board}/chipmcp/{board}"
        self.rpc = f"$mcp-rpc/{client.identifier}/{board}/chipmcp/{board}"

    async def subscribe(self, *topics):
        await self.client.subscribe([(each, SubscribeOptions(noLocal=True)) for each in topics])

    async def publish(self, topic, data, extra=(), **options):
        properties = Properties(PacketTypes.PUBLISH)
        properties.UserProperty = [
            ("MCP-COMPONENT-TYPE", "mcp-client"),
            ("MCP-MQTT-CLIENT-ID", self.client.identifier),
            *extra,
        ]
        await self.client.publish(topic, data, properties=properties, **options)

    async def message(self):
        return await asyncio.wait_for(anext(self.client.messages), PATIENCE)

    async def await_presence(self):
        await self.subscribe(self.presence)
        while not (message := await self.message()).payload:
            pass
        await self.client.unsubscribe(self.presence)
        return message

    async def begin(self):
        await self.publish(self.control, DISCOVER)
        self.has_begun = True
        assert json.loads(await self.receive())["id"] == "hello"

    async def send(self, data):
        topic, self.has_begun = self.rpc if self.has_begun else self.control, True
        await self.publish(topic, data)

    async def receive(self):
        return (await self.message()).payload


@contextlib.asynccontextmanager
async def party(url, board="anywhere", identifier=None):
    place, identifier = urlsplit(url), identifier or uuid.uuid4().hex
    is_client = place.username == "owner"
    will = aiomqtt.Will(f"$mcp-client/presence/{identifier}", FAREWELL) if is_client else None
    async with aiomqtt.Client(
        place.hostname,
        place.port,
        username=place.username,
        password=place.password,
        identifier=identifier,
        protocol=aiomqtt.ProtocolVersion.V5,
        will=will,
        socket_options=[(6, 1, 1)],  # TCP_NODELAY
        timeout=PATIENCE,
    ) as client:
        yield (each := Party(client, board))
        if will:
            await each.publish(will.topic, FAREWELL)


@contextlib.asynccontextmanager
async def talking(broker, board="anywhere", begin=True):
    async with party(broker.client_url, board) as client:
        await client.await_presence()
        await client.subscribe(client.rpc, client.news)
        if begin:
            await client.begin()
        yield client
