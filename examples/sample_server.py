"""The classic sample server: three tools, a resource that reports progress, and two prompts.

Given a port it serves HTTP at /mcp. Given none it serves standard input and output.
"""

import asyncio
import sys

from chipmcp import Float, Int, Server, Str, ToolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.context import Context

LOWEST, HIGHEST = -(2**63), 2**63 - 1

server = Server("sample-server", "1.0.0")


@server.tool(
    "Add two signed 64-bit integers, exactly.",
    Int("num1", "The first number", min=LOWEST, max=HIGHEST),
    Int("num2", "The second number", min=LOWEST, max=HIGHEST),
    read_only=True,
)
def add_int64(num1: int, num2: int) -> int:
    if not LOWEST <= num1 + num2 <= HIGHEST:
        raise ToolError("The sum does not fit in a signed 64-bit integer.")
    return num1 + num2


@server.tool(
    "Add two floating-point numbers. An ESP32's floats are single precision: about 7 digits.",
    Float("num1", "The first number"),
    Float("num2", "The second number"),
    read_only=True,
)
def add_float64(num1: float, num2: float) -> float:
    if abs(num1 + num2) == float("inf"):
        raise ToolError("The sum is too large for a float.")
    return num1 + num2


@server.tool("Return a message unchanged.", Str("user_message", "Any text"), read_only=True)
def echo(user_message: str) -> str:
    return user_message


@server.resource("file:///content.txt", "A short text, read in four steps.", context=True)
async def content(ctx: "Context") -> str:
    await ctx.info("Reading content.txt")
    for percent in (25, 50, 75, 100):
        await asyncio.sleep(0.05)  # stands for slow work, during which other clients are served
        await ctx.progress(percent, 100)
    return "This text came from a microcontroller's MCP server."


@server.prompt("Greet the model.", Str("greet_text", "What to say"))
def greeting_prompt(greet_text: str) -> str:
    return greet_text


@server.prompt(
    "Ask about a part of the MBASE SDK.",
    # Unlike `choices`, `complete` only suggests.
    Str("mbase_arg", "Which part", complete=("inference", "json", "mcp", "std")),
)
def mbase_sdk_inform(mbase_arg: str) -> str:
    return "Tell me about MBASE " + mbase_arg


# A transport costs heap only once it is imported.
if sys.argv[1:]:
    from chipmcp import http

    serving = http.serve(server, port=int(sys.argv[1]))
else:
    from chipmcp import stdio

    serving = stdio.serve(server)
try:
    asyncio.run(serving)
except KeyboardInterrupt:
    pass
