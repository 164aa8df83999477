"""The responses that end a connection."""

from .. import core, http
from ..base.codec import encode
from .head import JSON, Head, HttpError, bad_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..base.limits import Limits
    from ..hints import Pending
    from .connection import Connection

PAGEABLE = True


def not_found(reason: str) -> HttpError:
    return HttpError(b"404 Not Found", reason)


def not_allowed(reason: str) -> HttpError:
    return HttpError(b"405 Method Not Allowed", reason, b"Allow: GET, POST, DELETE, OPTIONS\r\n")


def too_large(limits: "Limits") -> HttpError:
    reason = "Larger than the limit on body (%d bytes), so nothing ran" % limits.body
    return HttpError(b"413 Content Too Large", reason)


def unavailable(reason: str) -> HttpError:
    return HttpError(b"503 Service Unavailable", reason, b"Retry-After: 1\r\n")


def no_room() -> HttpError:
    return bad_request("The message is too large for the free memory, so nothing ran")


def refuse(connection: "Connection", error: Exception) -> "Pending":
    response = _response(connection.head, error)
    return http.lingering.after(connection, response)


def time_out(connection: "Connection") -> None:
    seconds = connection.listener.server.limits.request_seconds
    reason = "Slower than the limit request_seconds (%d)" % seconds
    try:
        connection.link.write(_response(connection.head, HttpError(b"408 Request Timeout", reason)))
    except OSError:
        pass
    finally:
        connection.drop()


def _response(head: "Head | None", error: Exception) -> bytes:
    if not isinstance(error, HttpError):
        error = unavailable(core.failures.describe(error))
    status, reason, headers = (error.args + (b"",))[:3]
    code = -32603 if status.startswith(b"503") else -32600
    details = {"code": code, "message": reason, "data": {"reason": reason}}
    body = b'{"jsonrpc":"2.0","error":%s}' % encode(details)  # no id, as no message was read
    wants_no_body = head and head.verb == b"HEAD"
    head = head or Head()
    head.close_after()
    if wants_no_body:
        return head.response(status, b"", JSON + headers, len(body))
    return head.response(status, body, JSON + headers)
