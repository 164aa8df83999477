"""The firmware's parsers that need no board, as functions for `cases`."""

import json
import sys

from cases import Link, serve

from chipmcp.base.codec import encode
from firmware import network, parts, routines


class Archive:
    folder = ""  # where `zone` leaves zone.bin


sys.modules["archive"] = Archive


def advised(parse, *arguments):
    """What it makes of them, or else its advice."""
    try:
        return [encode(parse(*arguments))]
    except ValueError as error:
        return [encode(str(error))]


async def condition(text, fields):
    return advised(parts.conditions.parse, text.decode(), json.loads(fields))


async def definition(name, keys):
    return advised(routines.definition.parse, name.decode(), json.loads(keys))


async def zone(content):
    with open("zone.bin", "wb") as file:
        file.write(content)
    return []


async def times(plan, moment):
    plan, moment = json.loads(plan), int(moment)
    return [encode([routines.times.following(plan, moment), routines.times.window(plan, moment)])]


async def form(body):
    return advised(lambda: [text.encode().hex() for text in network.portal_form.parse(body)])


async def dns(query):
    return [network.portal_dns.answer(query, "192.168.4.1")]


class Portal:
    names, wanted, message = [b"Barn"], None, ""


async def setup_page(*pieces):
    """The response, and the network that the board is then to try."""
    link, portal = Link(pieces), Portal()
    await network.portal_http._serve(portal, "192.168.4.1", link)
    assert link.pieces is None
    return [link.sent, encode(portal.wanted)]


serve(globals())
