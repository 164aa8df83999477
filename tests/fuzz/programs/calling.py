"""The library's parsers on the calling side, as functions for `cases`."""

import asyncio

from cases import answering, serve

from chipmcp import Limits, McpError, mqtt
from chipmcp.base.codec import encode
from chipmcp.client import Client, over_http
from chipmcp.http.outgoing import Address
from chipmcp.websocket import dialler


async def outcome_of(pending):
    """Only the failures that the manual names are outcomes. Any other ends this program."""
    try:
        return [encode({"result": await pending})]
    except McpError:
        return [b'"McpError"']
    except (OSError, asyncio.TimeoutError):
        return [b'"OSError"']


async def _ask(version, asking):
    client = Client("http://server/mcp", version=version or None, timeout=20, max_reply=2000)
    if not version:
        async with client:
            return await asking(client)
    client.protocol_version, client.route = version, over_http.OverHttp(client, client.address)
    return await asking(client)


async def call(*pieces):
    """A call whose reply comes in these pieces."""
    answering(over_http, pieces)
    return await outcome_of(_ask("2026-07-28", lambda client: client.call_tool("a")))


async def conversation(*responses):
    """A handshake and a listing, on one connection."""
    answering(over_http, responses)
    return await outcome_of(_ask(None, lambda client: client.list_tools()))


class Predictable:
    urandom = bytes


async def _dial():
    channel = await dialler.open_channel(
        Address("ws://server", ("ws", "wss"), None, None), Limits()
    )
    channel.close()
    return True


async def dial(*pieces):
    """The opening handshake, with a key of zeros."""
    answering(dialler, pieces)
    dialler.os = Predictable
    return await outcome_of(_dial())


async def http_url(url):
    try:
        address = Address(url.decode(), ("http", "https"), None, None)
    except ValueError as error:
        return [encode(str(error))]
    return [encode([address.host, address.port, address.head.decode()])]


async def mqtt_url(url):
    try:
        host, port, _, login = mqtt.options.parse(url.decode(), True)
    except ValueError as error:
        return [encode(str(error))]
    return [encode([host, port, [each.hex() for each in login]])]


serve(globals())
