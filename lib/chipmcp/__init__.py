"""A Model Context Protocol server for MicroPython and CPython."""

from .port import import_packed

import_packed("chipmcp.server")

from .arguments import Array, Bool, Float, Int, Object, Str
from .errors import McpError, ToolError
from .limits import Limits
from .server import Server
