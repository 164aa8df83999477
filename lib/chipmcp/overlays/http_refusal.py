"""The responses that end a connection."""

from .. import heap, overlays
from ..codec import encode
from ..http.head import JSON, Head, HttpError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..http.connection import Connection
    from ..limits import Limits


def bad_request(reason: str) -> HttpError:
    return HttpError(b"400 Bad Request", reason)


def not_found(reason: str) -> HttpError:
    return HttpError(b"404 Not Found", reason)


def not_allowed(reason: str) -> HttpError:
    return HttpError(b"405 Method Not Allowed", reason, b"Allow: GET, POST, DELETE, OPTIONS\r\n")


def too_large(limits: "Limits") -> HttpError:
    return HttpError(
        b"413 Content Too Large", "Larger than the limit on body (%d bytes)" % limits.body
    )


def unavailable(reason: str) -> HttpError:
    return HttpError(b"503 Service Unavailable", reason, b"Retry-After: 1\r\n")


def response(head: "Head | None", error: Exception) -> bytes:
    heap.drop_ballast()
    if not isinstance(error, HttpError):
        error = unavailable(overlays.failures.describe(error))
    status, reason, headers = (error.args + (b"",))[:3]
    code = -32603 if status.startswith(b"503") else -32600
    details = {"code": code, "message": reason, "data": {"reason": reason}}
    body = b'{"jsonrpc":"2.0","error":%s}' % encode(details)  # no id, as no message was read
    omitted = len(body) if head and head.verb == b"HEAD" else 0
    head = head or Head()
    head.close_after()
    return head.response(status, body, JSON + headers)[: -omitted or None]


def time_out(connection: "Connection") -> None:
    seconds = connection.listener.server.limits.request_seconds
    error = HttpError(
        b"408 Request Timeout", "Slower than the limit request_seconds (%d)" % seconds
    )
    try:
        connection.link.write(response(connection.head, error))
    except OSError:
        pass
    finally:
        connection.drop()
