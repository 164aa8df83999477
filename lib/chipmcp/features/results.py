"""A tool's result, for anything but short text."""

from .. import base, core
from ..base.codec import encode
from ..base.errors import Invalid, McpError, ToolError
from .tools import TEXT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.request import Request
    from ..hints import Any, Message, Parts, Signature
    from .tools import Tool

PAGEABLE = True


def of_value(request: "Request", tool: "Tool", value: "Any") -> "Message":
    try:
        if tool.output:
            _check_output(tool.output, value)
        if value is None:
            return b'"content":[]'
        if isinstance(value, (str, map)):
            return [TEXT, base.quoting.quoted(value), b"}]"]
        if pieces := getattr(value, "json_pieces", None):  # a list, or a generator function
            opening = [TEXT, base.quoting.of_pieces(pieces), b'}],"structuredContent":']
            return opening + (pieces if type(pieces) is list else [(pieces,)])
        items = value if isinstance(value, (list, tuple)) else (value,)
        if any(hasattr(item, "as_block") for item in items):
            parts: "Parts" = []
            for item in items:
                parts += [b"," if parts else b'"content":['] + block(request, item)
            return parts + [b"]"]
        written = encode(value)
    except Invalid as error:
        raise ToolError(core.failures.describe(error, "result from the tool"))
    except TypeError as error:
        raise ToolError("The result cannot be sent as JSON, because of a value of type %s." % error)
    structured = [b',"structuredContent":', written] if isinstance(value, dict) else []
    if len(written) > 400:
        return [TEXT, base.quoting.quoted(written.decode()), b"}]"] + structured
    # JSON text holds no control characters, so two replacements quote it.
    text = written.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return b"".join([TEXT, b'"', text, b'"}]'] + structured)


def block(request: "Request", item: "Any") -> "Parts":
    """One block of content, from a content object or from anything that can be text."""
    if hasattr(item, "as_block"):
        return item.as_block(request)
    text = item if isinstance(item, str) else encode(item).decode()
    return [b'{"type":"text","text":', base.quoting.quoted(text), b"}"]


def of_error(request: "Request", error: Exception) -> bytes:
    text, request.failed = core.failures.describe(error), True
    request.report(text)
    if isinstance(error, McpError):
        raise error
    return b'%s%s}],"isError":true' % (TEXT, encode(text))


def _check_output(output: "Signature", value: "Any") -> None:
    if not isinstance(value, dict):
        raise Invalid("must be an object.")
    if isinstance(output, dict):
        core.raw_schema.check(output, value, output, True)
        return
    for field in output:
        if value.get(field.name, ...) is None:  # the schema has no null
            raise Invalid("has None for %s." % field.name)
    core.conversion.members(output, value, False, True)
