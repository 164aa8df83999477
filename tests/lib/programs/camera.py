"""Holds a 60 KB frame in RAM, and serves it."""

import asyncio
import sys

from chipmcp import Server
from chipmcp.content import Image
from chipmcp.http import serve

FRAME = b"\xab\xcd\xef" * 20_000

server = Server("camera", "1")
server.tool("Take a picture.", name="snap")(lambda: Image(FRAME, "image/jpeg"))
asyncio.run(serve(server, port=int(sys.argv[1])))
