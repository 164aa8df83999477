"""A client's side of MCP over MQTT: a connection to the broker, and a conversation with one board.

As the specification asks, each conversation has a connection and an id of its own. So its will ends
it however the gateway dies, and nothing from an earlier conversation can turn up in it. Everything
is sent at QoS 0, which is never queued or repeated.
"""

import contextlib
import json
import secrets
import socket
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

import aiomqtt
import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.subscribeoptions import SubscribeOptions
from pydantic import TypeAdapter, ValidationError

from chipmcp_tools.errors import UserError
from chipmcp_tools.gateway.transport import CONNECT_SECONDS, Streams, trusting
from chipmcp_tools.registry import Board

FAREWELL = b'{"jsonrpc":"2.0","method":"notifications/disconnected"}'
KEEPALIVE_SECONDS = 15
TICKS = 1 << 30  # at which a board's clock wraps
NEWS_ONLY = SubscribeOptions(noLocal=True, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)
NAME_FILTERS = "MCP-SERVER-NAME-FILTERS"
_TEXTS = TypeAdapter(list[str])


@dataclass(frozen=True)
class Address:
    """One server on a broker."""

    server_id: str
    server_name: str

    def topic(self, start: str) -> str:
        return f"{start}/{self.server_id}/{self.server_name}"


class _Client(aiomqtt.Client):
    """Keeps the user properties of CONNACK, which aiomqtt drops."""

    suggested: dict[str, str] = {}

    def _on_connect(
        self, client: Any, userdata: Any, flags: Any, reason_code: Any, properties: Any = None
    ) -> None:
        self.suggested = dict(getattr(properties, "UserProperty", ()))
        super()._on_connect(client, userdata, flags, reason_code, properties)


class Connection:
    def __init__(self, broker: Board) -> None:
        url, self.id = urlsplit(broker.url or ""), f"chipmcp-{secrets.token_hex(7)}"
        self._presence = f"$mcp-client/presence/{self.id}"
        self._usual = self.properties()
        greeting = Properties(PacketTypes.CONNECT)
        greeting.UserProperty = [
            ("MCP-COMPONENT-TYPE", "mcp-client"),
            ("MCP-META", json.dumps({"name": "chipmcp"})),
        ]
        self.client = _Client(
            url.hostname or "",
            url.port or (8883 if url.scheme == "mqtts" else 1883),
            username=unquote(url.username) if url.username else None,
            password=broker.token,
            identifier=self.id,
            protocol=aiomqtt.ProtocolVersion.V5,
            properties=greeting,
            will=aiomqtt.Will(self._presence, FAREWELL),
            keepalive=KEEPALIVE_SECONDS,
            timeout=CONNECT_SECONDS,
            tls_context=trusting(broker.certificate) if url.scheme == "mqtts" else None,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator["Connection"]:
        try:
            with anyio.CancelScope(shield=True):  # aiomqtt would go on connecting, for nobody
                await self.client.__aenter__()
            yield self
        finally:
            with anyio.move_on_after(0.5, shield=True):
                with contextlib.suppress(aiomqtt.MqttError):
                    await self.publish(self._presence, FAREWELL)
            with anyio.move_on_after(0.5, shield=True):
                with contextlib.suppress(aiomqtt.MqttError):
                    await self.client.__aexit__(None, None, None)

    def name_filters(self) -> list[str]:
        """Which servers to look for. A broker that says so may refuse any wider subscription."""
        try:
            filters = _TEXTS.validate_json(self.client.suggested.get(NAME_FILTERS, "[]"))
        except ValidationError:
            raise UserError(f"its {NAME_FILTERS} is not a JSON array of strings") from None
        return filters or ["#"]

    def properties(self, *more: tuple[str, str]) -> Properties:
        properties = Properties(PacketTypes.PUBLISH)
        usual = ("MCP-COMPONENT-TYPE", "mcp-client"), ("MCP-MQTT-CLIENT-ID", self.id)
        properties.UserProperty = [*usual, *more]
        return properties

    async def subscribe(self, *topics: str, options: SubscribeOptions = NEWS_ONLY) -> None:
        reasons: Any = await self.client.subscribe([(topic, options) for topic in topics])
        if any(reason.is_failure for reason in reasons):
            raise UserError("the broker does not let this account subscribe")

    async def publish(self, topic: str, data: bytes, properties: Properties | None = None) -> None:
        await self.client.publish(topic, data, properties=properties or self._usual)


@contextlib.asynccontextmanager
async def converse(broker: Board, board: Address, patience: float) -> AsyncIterator[Streams]:
    """The SDK's streams. A request that takes over `patience` seconds to arrive does not run."""
    async with Connection(broker).open() as connection:
        conversation = _Conversation(connection, board, patience)
        await connection.subscribe(
            conversation.rpc, conversation.presence, board.topic("$mcp-server/capability")
        )
        to_client, read = anyio.create_memory_object_stream[Any]()
        write, from_client = anyio.create_memory_object_stream[SessionMessage]()
        with to_client, read, write, from_client:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(conversation.pass_up, to_client)
                tasks.start_soon(conversation.pass_down, from_client)
                yield read, write
                tasks.cancel_scope.cancel()


class _Conversation:
    def __init__(self, connection: Connection, board: Address, patience: float) -> None:
        self._connection, self._patience = connection, patience
        self._control = board.topic("$mcp-server")
        self._offset: float | None = None  # from our clock to the board's, in milliseconds
        self.rpc = board.topic(f"$mcp-rpc/{connection.id}")
        self.presence = board.topic("$mcp-server/presence")

    async def pass_up(self, to_client: MemoryObjectSendStream[Any]) -> None:
        async for message in self._connection.client.messages:
            if message.topic.value == self.presence:  # back or not, it has forgotten us
                raise UserError("it left the broker")
            clock = dict(getattr(message.properties, "UserProperty", ())).get("CHIPMCP-CLOCK", "")
            if len(clock) == 10 and clock.isdecimal():
                self._offset = int(clock) - time.monotonic() * 1000
            try:
                parsed = types.jsonrpc_message_adapter.validate_json(message.payload)
            except ValueError:
                continue  # an error follows a reply that a board could not finish
            if getattr(parsed, "method", None) == "notifications/disconnected":
                raise UserError("it gave this gateway's place to another client")
            with contextlib.suppress(anyio.BrokenResourceError):
                await to_client.send(SessionMessage(parsed))

    async def pass_down(self, from_client: MemoryObjectReceiveStream[SessionMessage]) -> None:
        topic = self._control  # for the handshake alone
        async for each in from_client:
            data = each.message.model_dump_json(by_alias=True, exclude_unset=True).encode()
            await self._connection.publish(topic, data, self._with_deadline())
            topic = self.rpc

    def _with_deadline(self) -> Properties | None:
        if self._offset is None:
            return None
        deadline = int((time.monotonic() + self._patience) * 1000 + self._offset) % TICKS
        return self._connection.properties(("CHIPMCP-DEADLINE", f"{deadline:010d}"))
