"""Says in a few words why a board could not be reached. No message quotes a request's headers."""

import re
import socket
import ssl
from collections.abc import Iterator
from http import HTTPStatus

import httpx2
from aiomqtt.exceptions import MqttConnectError, MqttError
from mcp.shared.exceptions import (
    ConnectionClosedError,
    MCPError,
    RequestTimeoutError,
    SessionNotFoundError,
)
from mcp.types import INTERNAL_ERROR, METHOD_NOT_FOUND

from chipmcp_tools.errors import UserError

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Unreachable(MCPError):
    """A request that got no answer from its board."""

    def __init__(self, message: str) -> None:
        super().__init__(INTERNAL_ERROR, message)


class Refused(httpx2.RequestError):
    """An HTTP status that turned a request away. `cause` is what the board said of it."""

    def __init__(self, status: int, had_token: bool, cause: str = "") -> None:
        reason = f"it answered {status}"
        reason += f": {_one_line(cause)}" if cause else f" {HTTPStatus(status).phrase}"
        if status == HTTPStatus.UNAUTHORIZED:
            reason = "it refused the token (401)" if had_token else "it needs a token (401)"
            reason += "; give it with --token or CHIPMCP_TOKEN"
        super().__init__(reason)
        self.is_busy = status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
        # A board also answers 503 when it fails part of the way through a request.
        self.never_ran = not (cause and status == HTTPStatus.SERVICE_UNAVAILABLE)


def never_ran(error: BaseException) -> bool:
    certain = (httpx2.ConnectError, httpx2.ConnectTimeout, SessionNotFoundError)
    return any(
        cause.never_ran if isinstance(cause, Refused) else isinstance(cause, certain)
        for cause in _causes(error)
    )


def is_busy(error: BaseException) -> bool:
    return any(isinstance(cause, Refused) and cause.is_busy for cause in _causes(error))


def may_pass(error: BaseException) -> bool:
    """Whether the board is there, and may do better at once."""
    return is_busy(error) or not (never_ran(error) or isinstance(error, TimeoutError))


def explain(error: BaseException) -> str:
    causes = list(_causes(error))
    for cause in causes:
        match cause:
            case Refused() | UserError():
                return str(cause)
            case MqttConnectError():
                return f"the broker refused the connection ({cause.rc})"
            case socket.gaierror():
                return "its name was not found on the network"
            case ssl.SSLCertVerificationError():
                return f"its certificate is not trusted ({cause.verify_message})"
            case ssl.SSLError():
                return "the TLS handshake failed"
            case ConnectionRefusedError():
                return "the connection was refused"
            case TimeoutError() | httpx2.TimeoutException() | RequestTimeoutError():
                return "it does not answer"
    match causes[-1]:
        case OSError(strerror=str(reason)):
            return reason.lower()
    match causes[0]:
        case ConnectionClosedError() | httpx2.RequestError() | EOFError() | MqttError():
            return "the connection was lost"
        case MCPError(code=code) if code == METHOD_NOT_FOUND:
            return "no MCP server is at that path"
        case MCPError(message=message):
            return _one_line(message)
        case other:
            return f"its reply is not valid MCP ({type(other).__name__})"


def harmless(text: str) -> str:
    """A board's text must not drive the terminal."""
    return CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def _one_line(text: str) -> str:
    return harmless(text).partition("\n")[0].removesuffix(".")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            yield error
            error = error.__cause__ or error.__context__
