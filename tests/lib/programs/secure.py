"""Serves HTTPS with the certificate and key that it is given."""

import asyncio
import ssl
import sys

from chipmcp import Limits, Server, Str
from chipmcp.http import serve

server = Server("secure", "1", limits=Limits(request_seconds=3))


@server.tool("Echo.", Str("text"))
async def echo(text):
    return text


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[2], sys.argv[3])
asyncio.run(serve(server, port=int(sys.argv[1]), ssl=context))
