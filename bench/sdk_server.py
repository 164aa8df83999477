"""Baseline: the ten tools on the official SDK, in its cheapest mode: stateless, with plain JSON."""

import sys
from typing import Annotated

from mcp.server import MCPServer
from pydantic import Field

server = MCPServer("ten-tools", log_level="ERROR")


def set_level(level: Annotated[int, Field(description="Percent", ge=0, le=100)]) -> str:
    return f"level={level}"


for name in ["set_level", *(f"channel_{n}" for n in range(9))]:
    server.add_tool(set_level, name, description="Set a level in percent", structured_output=False)

server.run("streamable-http", port=int(sys.argv[1]), stateless_http=True, json_response=True)
