"""Makes a programmer's mistakes, and prints the exception that each one raised."""

import asyncio
import json
import sys

from chipmcp import Array, Float, Int, Limits, Server, Str
from chipmcp.content import File, Image
from chipmcp.http import serve

server = Server("mistakes", "1")
server.tool("Fine.", name="a.b")(print)
server.resource("x://a", "Fine.", name="a")(print)
server.prompt("Fine.", name="a")(print)
server.method("acme/a")(print)


class Listening(Exception):
    pass


def stop():
    raise Listening


def tool(*arguments, name="new", **options):
    server.tool("Text.", *arguments, name=name, **options)(print)
    server.remove_tool(name)


def resource(uri, *arguments):
    server.resource(uri, "Text.", *arguments, name="new")(print)


def listen(**options):
    asyncio.run(serve(server, port=int(sys.argv[1]), on_listening=stop, **options))


MISTAKES = {
    "none": lambda: tool(Int("a"), name="x" * 64),
    "same name": lambda: tool(name="a.b"),
    "same portable name": lambda: tool(name="a_b"),
    "space in a name": lambda: tool(name="a b"),
    "long name": lambda: tool(name="x" * 65),
    "no description": lambda: server.tool(print),
    "unknown option": lambda: tool(readonly=True),
    "unknown argument option": lambda: tool(Int("a", minimum=1)),
    "positional bounds": lambda: tool(Int("a", "Percent", 0, 100)),
    "same argument": lambda: tool(Int("a"), Str("a")),
    "array without items": lambda: tool(Array("a", "Text")),
    "mirrored float": lambda: tool(Float("a", header="A")),
    "same header": lambda: tool(Int("a", header="A"), Int("b", header="a")),
    "same uri": lambda: resource("x://a"),
    "unsupported template": lambda: resource("x://{?query}"),
    "undeclared variable": lambda: resource("x://{a}", Str("b")),
    "same prompt": lambda: server.prompt("Text.", name="a")(print),
    "same method": lambda: server.method("acme/a")(print),
    "unknown limit": lambda: Limits(bodies=1),
    "zero limit": lambda: Limits(body=0),
    "missing file": lambda: File("missing"),
    "text as an image": lambda: Image("text", "image/png"),
    "loopback": listen,
    # This spelling of 127.0.0.1 counts as a network, yet opens no port on one.
    "network without a token": lambda: listen(host="0x7f000001"),
    "public": lambda: listen(host="0x7f000001", public=True),
    "empty token": lambda: listen(token=""),
    "read token alone": lambda: listen(read_token="r"),
    "missing page": lambda: listen(pages={"/": "missing"}),
}

raised = {}
for name, mistake in MISTAKES.items():
    try:
        mistake()
        raised[name] = None
    except Exception as error:
        raised[name] = "OSError" if isinstance(error, OSError) else type(error).__name__
print(json.dumps(raised))
