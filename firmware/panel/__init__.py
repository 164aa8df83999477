"""The panel. `page` is the web page and `app` its tiles inside a chat; `common` serves both.

Those run in a browser, and a release joins each into one file. This module offers the App's file
as a resource. The page needs no code here, since the HTTP server sends it.
"""

import archive
import firmware
from chipmcp.base import memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp import Server
    from chipmcp.content import File
    from chipmcp.context import Context

PAGEABLE = True


def offer_app(server: "Server") -> None:
    options = {"name": "app", "mime_type": "text/html;profile=mcp-app", "context": True}
    # A host finds it through the tools that name it. No other client has a use for it.
    server.resource("ui://chipmcp/app", "", listed=False, **options)(
        (firmware, "panel", "read_app")
    )


def read_app(ctx: "Context") -> "File":
    name = "app-read-only.html" if ctx.request.peer.read_only else "app.html"
    return memory.load("chipmcp.content").File(archive.folder + name, text=True)
