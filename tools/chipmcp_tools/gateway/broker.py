"""One broker over time: who is present there, and reads that need no conversation."""

import asyncio
import contextlib
import itertools
import json
import logging
import random
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

import aiomqtt
import anyio
from mcp.shared.exceptions import MCPError
from mcp.types import ErrorData, ReadResourceResult
from paho.mqtt.subscribeoptions import SubscribeOptions
from pydantic import BaseModel, Field, ValidationError

from chipmcp_tools.gateway.caller import Json
from chipmcp_tools.gateway.failures import Unreachable, explain
from chipmcp_tools.gateway.mqtt import Address, Connection, converse
from chipmcp_tools.gateway.transport import Streams
from chipmcp_tools.registry import Board

log = logging.getLogger("chipmcp")

PRESENCE = "$mcp-server/presence/"
QUIET_SECONDS = 0.15  # without a stored presence, after which there are taken to be no more
RETRY_SECONDS = (0.25, 0.5, 1, 2, 4)
MOST_READS = 500  # at once. By default, Mosquitto drops what a client is over 1,000 behind with


class Own(BaseModel):
    tools: int


class Meta(BaseModel):
    tags: list[str] = []
    parts: list[str] | None = None
    chip: str | None = None
    chipmcp: Own | None = None  # only a server of this library has it


class Announcement(BaseModel):
    description: str = ""
    meta: Meta = Field(default_factory=Meta)


class _Online(BaseModel):
    params: Announcement


class _Reply(BaseModel):
    id: int
    result: Json = {}
    error: ErrorData | None = None


@dataclass(frozen=True)
class Presence:
    broker: "Broker"
    address: Address
    said: Announcement

    def streams(self) -> AbstractAsyncContextManager[Streams]:
        return converse(self.broker.entry, self.address, self.broker.timeout)


class Broker:
    """Tells `on_change` of each server's id with its presence, or with None once it has gone."""

    def __init__(
        self,
        entry: Board,
        timeout: float,
        on_change: Callable[["Broker", str, Presence | None], None],
    ) -> None:
        self.entry, self.timeout, self._on_change = entry, timeout, on_change
        self.problem: str | None = None
        self.tried = asyncio.Event()  # the first attempt has found who is there, or has failed
        self._present: dict[str, Address] = {}
        self._stored = 0  # presences that came from the broker's store
        self._connection: Connection | None = None
        self._reads: dict[tuple[str, int], asyncio.Future[_Reply]] = {}
        self._numbers = itertools.count()
        self._turns = asyncio.Semaphore(MOST_READS)

    @property
    def outage(self) -> str:
        return f"the broker {self.entry.name} is offline: {self.problem}"

    async def run(self) -> None:
        failures = 0
        while True:
            began = anyio.current_time()
            try:
                await self._follow()
            except Exception as error:  # whatever one broker does, the other boards carry on
                self._report(explain(error))
            self._connection = None
            for server_id in list(self._present):
                self._forget(server_id)
            failures = 0 if anyio.current_time() - began > RETRY_SECONDS[-1] else failures + 1
            pause = RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)]
            await anyio.sleep(pause * random.uniform(0.5, 1))

    async def read(self, board: Address, uri: str) -> Json:
        """One message there and one back, which is what makes a read across a fleet quick."""
        async with self._turns:
            if not (connection := self._connection):
                raise Unreachable(self.outage)
            key = board.server_id, next(self._numbers)
            request = {"jsonrpc": "2.0", "id": key[1], "method": "resources/read"}
            data = json.dumps(request | {"params": {"uri": uri}}).encode()
            self._reads[key] = pending = asyncio.get_running_loop().create_future()
            try:
                async with asyncio.timeout(self.timeout):
                    await connection.publish(board.topic("$mcp-server"), data)
                    reply = await pending
                if reply.error:
                    raise MCPError.from_error_data(reply.error)
                ReadResourceResult.model_validate(reply.result)
            except (TimeoutError, aiomqtt.MqttError, ValidationError) as error:
                raise Unreachable(explain(error)) from None
            finally:
                del self._reads[key]
        return reply.result

    async def _follow(self) -> None:
        async with Connection(self.entry).open() as connection, anyio.create_task_group() as tasks:
            await connection.subscribe(f"$mcp-rpc/{connection.id}/#")
            presences = [f"{PRESENCE}+/{names}" for names in connection.name_filters()]
            await connection.subscribe(*presences, options=SubscribeOptions())
            self._connection = connection
            tasks.start_soon(self._await_the_stored, connection)
            async for message in connection.client.messages:
                if message.topic.value.startswith(PRESENCE):
                    self._stored += message.retain
                    self._note(message.topic.value.removeprefix(PRESENCE), message.payload)
                else:
                    self._answer(message.topic.value.split("/")[2:3], message.payload)

    async def _await_the_stored(self, connection: Connection) -> None:
        """MQTT does not mark their end. Mosquitto sends them before it answers anything else."""
        await connection.subscribe(f"$mcp-rpc/{connection.id}/#")
        before = -1
        while before != self._stored:
            before = self._stored
            await anyio.sleep(QUIET_SECONDS)
        self._report(None)

    def _note(self, levels: str, payload: bytes) -> None:
        """A board is known by its topic, which the broker's rules vouch for, not by its word."""
        server_id, _, server_name = levels.partition("/")
        address = Address(server_id, server_name)
        if not payload:
            if self._present.get(server_id) == address:
                self._forget(server_id)
        elif server_id and server_name:
            try:
                said = _Online.model_validate_json(payload).params
            except ValidationError:
                said = Announcement()  # another maker's may use these keys in its own way
            self._present[server_id] = address
            self._on_change(self, server_id, Presence(self, address, said))

    def _forget(self, server_id: str) -> None:
        del self._present[server_id]
        self._on_change(self, server_id, None)

    def _answer(self, sender: list[str], payload: bytes) -> None:
        with contextlib.suppress(ValidationError):
            reply = _Reply.model_validate_json(payload)
            pending = self._reads.get(("".join(sender), reply.id))
            if pending and not pending.done():
                pending.set_result(reply)

    def _report(self, problem: str | None) -> None:
        is_news = problem != self.problem or not self.tried.is_set()
        self.problem = problem
        if is_news:
            online = f"the broker {self.entry.name} has {len(self._present)} boards"
            log.info("%s", self.outage if problem else online)
        self.tried.set()
