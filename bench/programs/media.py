"""Serves a 200 KB file as a resource, and a 60 KB image from RAM as a tool's result."""

import asyncio
import sys

from chipmcp import Server
from chipmcp.content import File, Image
from chipmcp.http import serve

with open("image", "rb") as file:
    frame = bytearray(60 * 1024)  # as a camera's driver would hold it
    file.readinto(frame)

server = Server("media", "1.0.0")
server.tool("Take a photo", name="photo")(lambda: Image(frame, "image/jpeg"))
server.resource("bench://file", "A large file", name="file")(lambda: File("file"))

asyncio.run(serve(server, port=int(sys.argv[1]), token="token"))
