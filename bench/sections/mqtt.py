"""Instructions for a call over MQTT, beside the same call over WebSocket."""

import asyncio
import json
from collections.abc import Callable

import websockets

from bench import dialects
from bench.counting import CACHEGRIND, instructions_at_exit
from bench.fleet import crowd
from bench.mosquitto import Mosquitto
from bench.report import Report
from bench.sections.targets import FEW, MANY
from chipmcp_tools.gateway import targets
from chipmcp_tools.gateway.mqtt import Address, Connection
from chipmcp_tools.program import Running

BOARD = Address("board", "chipmcp/board")
HELLO = b'{"jsonrpc":"2.0","id":0,"method":"server/discover"}'
DIALECTS = {"Call": dialects.REFERENCE, "Call under 2026-07-28": dialects.REFERENCE_2026}


def check(reply: str | bytes) -> None:
    if "result" not in json.loads(reply) or json.loads(reply)["result"].get("isError"):
        raise RuntimeError(f"the call failed: {reply}")


async def over_websocket(broker: Mosquitto, board: Running, calls: list[bytes]) -> None:
    async with websockets.connect(f"ws://127.0.0.1:{board.port}/mcp", proxy=None) as socket:
        for call in HELLO, *calls:
            await socket.send(call, text=True)
            check(await socket.recv())


async def over_mqtt(broker: Mosquitto, board: Running, calls: list[bytes]) -> None:
    """Each call has a deadline, as the gateway's have."""
    async with Connection(targets.at(broker.client_url, None)).open() as connection:
        await connection.subscribe(rpc := BOARD.topic(f"$mcp-rpc/{connection.id}"))
        await connection.publish(BOARD.topic("$mcp-server"), HELLO)
        greeting = await anext(connection.client.messages)
        clock = int(dict(getattr(greeting.properties, "UserProperty", ()))["CHIPMCP-CLOCK"])
        deadline = connection.properties(("CHIPMCP-DEADLINE", f"{(clock + 600_000) % 2**30:010d}"))
        for call in calls:
            await connection.publish(rpc, call, deadline)
            check((await anext(connection.client.messages)).payload)


def measure(broker: Mosquitto, way: Callable, dialect: dialects.Dialect) -> int:
    def total(count: int) -> int:
        calls = [
            dialect.body(n + 1, "tools/call", {"name": "lamp_set", "arguments": {"level": n % 100}})
            for n in range(count)
        ]
        with crowd(broker, ["board"], "micropython", "256k", CACHEGRIND) as board:
            asyncio.run(way(broker, board, calls))
            return instructions_at_exit(board)  # pyright: ignore[reportArgumentType]

    return round((total(MANY) - total(FEW)) / (MANY - FEW) / 100) * 100


def run(report: Report) -> None:
    rows = []
    with Mosquitto(["board"]) as broker:
        for name, dialect in DIALECTS.items():
            other, own = (measure(broker, way, dialect) for way in (over_websocket, over_mqtt))
            rows.append((name, other, own, report.verdict(f"{name} over MQTT", own <= other)))
    report.table("A call over MQTT", ("Instructions", "WebSocket", "MQTT", "No more"), rows)
