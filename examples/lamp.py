"""The smallest useful server: one tool, on http://127.0.0.1:8080/mcp or the port given."""

import asyncio
import sys

from chipmcp import Int, Server
from chipmcp.http import serve

server = Server("lamp", "1.0.0")


@server.tool("Set the lamp's brightness.", Int("level", "Percent", min=0, max=100), idempotent=True)
def set_level(level: int) -> str:
    print("lamp at %d%%" % level)  # on a board: pwm.duty_u16(level * 65535 // 100)
    return "level=%d" % level


# To be reached from a network, add host="0.0.0.0" and token="...".
try:
    asyncio.run(serve(server, port=int(sys.argv[1]) if sys.argv[1:] else 8080))
except KeyboardInterrupt:
    pass
