"""A server on the official SDK. Arguments: PORT, and `json` or `sse` for its replies."""

import sys
from typing import Annotated

import anyio
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

server = MCPServer("official", log_level="CRITICAL")
diary = {}


@server.tool()
def add(a: Annotated[int, Field(json_schema_extra={"x-mcp-header": "A"})], b: int) -> int:
    return a + b


@server.tool(name="say.back", structured_output=False)
def say_back(text: str) -> str:
    return text


@server.tool()
async def gate(tag: str) -> str:
    diary[tag] = "waiting"
    try:
        await anyio.sleep_forever()
    finally:
        diary[tag] = "cancelled"


@server.tool()
def peek(tag: str) -> str:
    return diary.get(tag, "unseen")


@server.tool()
async def chatter(ctx: Context) -> str:
    for step in 1, 2, 3:
        await ctx.report_progress(step, 3)
    return "done"


@server.resource("note://one")
def one() -> str:
    return "first"


@server.resource("file://{name}")
def file(name: str) -> str:
    return "x" * 100_000


@server.prompt()
def greet(who: str) -> str:
    return "Hello, " + who


app = server.streamable_http_app(json_response=sys.argv[2] == "json")
uvicorn.run(
    app, host="127.0.0.1", port=int(sys.argv[1]), log_level="critical", timeout_graceful_shutdown=1
)
