"""Many small boards in one process. Arguments: PORT URL..., where each URL's user is its board."""

import asyncio
import sys

from chipmcp import Int, Server, Str, http, mqtt


def board(name: str) -> Server:
    server = Server(name, "1")
    server.tool("Read the soil.", name="soil_read", read_only=True)(lambda: 41)
    server.tool("Set the lamp.", Int("level", min=0, max=100), name="lamp_set")(lambda level: True)
    server.resource("device://sensors/{id}", "A part.", Str("id"), name="part")(
        lambda id: {"value": 41, "unit": "%"}
    )
    return server


async def main(port: int, urls: "list[str]") -> None:
    servers = [board(url.partition("://")[2].partition(":")[0]) for url in urls]
    meta = {"tags": ["crowd"], "parts": ["soil"]}
    on_broker = [mqtt.serve(server, url, meta=meta) for server, url in zip(servers, urls)]
    await asyncio.gather(http.serve(servers[0], port, websocket=True), *on_broker)


asyncio.run(main(int(sys.argv[1]), sys.argv[2:]))
