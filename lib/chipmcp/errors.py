"""The failures that reach a client."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Json

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603


class ToolError(Exception):
    """A failure for the model to read. Say what went wrong and what to try instead."""


class McpError(Exception):
    """A JSON-RPC error."""

    def __init__(self, code: int, message: str, data: "Json | None" = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data


class Rejection(McpError):
    """An error in the request itself, which a transport may also signal in its own way."""


def invalid_request(reason: str, code: int = INVALID_REQUEST) -> Rejection:
    title = "Parse error: " if code == PARSE_ERROR else "Invalid request: "
    return Rejection(code, title + reason, {"reason": reason})


def over_limit(name: str, value: int) -> McpError:
    message = "The limit on %s (%d) is reached. Try again later." % (name, value)
    return McpError(INTERNAL_ERROR, message, {"limit": name})
