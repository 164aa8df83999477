"""A Model Context Protocol server for MicroPython and CPython."""

from .arguments import Array as Array
from .arguments import Bool as Bool
from .arguments import Float as Float
from .arguments import Int as Int
from .arguments import Object as Object
from .arguments import Str as Str
from .errors import McpError as McpError
from .errors import ToolError as ToolError
from .limits import Limits as Limits
from .server import Server as Server
