"""The methods of prompts: message templates that a user picks in the client."""

from .. import overlays
from ..codec import encode
from ..errors import Invalid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..catalog import Entry
    from ..hints import Any, Parts
    from ..request import Request


def _get(request: "Request") -> "Any":
    entry, arguments = request.server.catalogs["prompts"].find(request)
    return entry.run(request, arguments)


def succeed(request: "Request", entry: "Entry", value: "Any") -> "Parts":
    parts: "Parts" = [b'"description":%s,"messages":[' % encode(entry.details)]
    for index, item in enumerate(value if isinstance(value, list) else [value]):
        role, content = item if isinstance(item, tuple) else ("user", item)
        if role not in ("user", "assistant"):
            raise ValueError("a message's role is user or assistant")
        parts.append(b'%s{"role":"%s","content":' % (b"," if index else b"", role.encode()))
        if isinstance(content, str):
            parts += [b'{"type":"text","text":', overlays.quoting.quoted(content), b"}}"]
        else:
            parts += content.as_block(request) + [b"}"]
    return parts + [b"]"]


def fail(request: "Request", entry: "Entry", error: Exception) -> None:
    if isinstance(error, Invalid):
        failures = overlays.failures
        raise failures.invalid_param(request, "arguments" + error.path, failures.describe(error))
    raise error


METHODS = (
    {
        "prompts/get": _get,
        "prompts/list": lambda request: request.server.catalogs["prompts"].list(request),
    },
) * 2
