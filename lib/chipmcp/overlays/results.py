"""A tool's result for anything but plain text, and its report to the observers."""

from .. import overlays
from ..codec import encode
from ..errors import Invalid, ToolError
from ..port import print_exception

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Message
    from ..request import Request
    from ..tools import Tool

_TEXT = b'"content":[{"type":"text","text":'


def of_value(request: "Request", tool: "Tool", value: "Any") -> "Message":
    try:
        if tool.output:
            _check_output(tool.output, value)
        if value is None:
            return b'"content":[]'
        if isinstance(value, (str, map)):
            short = isinstance(value, str) and len(value) < 400
            return [_TEXT, encode(value) if short else overlays.quoting.quoted(value), b"}]"]
        items = value if isinstance(value, (list, tuple)) else (value,)
        for item in items:
            if hasattr(item, "as_result"):  # a content object, so that module is loaded
                return item.as_result(request, items)
        written = encode(value)
    except Invalid as error:
        raise ToolError(overlays.failures.describe(error, "result from the tool"))
    except TypeError as error:
        raise ToolError("The result cannot be sent as JSON, because of a value of type %s." % error)
    structured = [b',"structuredContent":', written] if isinstance(value, dict) else []
    if len(written) > 400:
        return [_TEXT, overlays.quoting.quoted(written.decode()), b"}]"] + structured
    # JSON text holds no control characters, so two replacements quote it.
    text = written.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return b"".join([_TEXT, b'"', text, b'"}]'] + structured)


def _check_output(output: "Any", value: "Any") -> None:
    if not isinstance(value, dict):
        raise Invalid("must be an object.")
    if isinstance(output, dict):
        overlays.raw_schema.check(output, value, output, True)
    else:
        for field in output:
            if value.get(field.name, ...) is None:  # the schema has no null
                raise Invalid("has None for %s." % field.name)
            overlays.conversion.member(field, field.name, value.get(field.name), True)


def report_unfinished(request: "Request", reason: str) -> None:
    """Tell the observers of a tool call that was cancelled, or turned away by a limit."""
    if request.method == "tools/call":
        name = request.params["name"]
        tool = request.server.catalogs["tools"].by_name.get(name)
        report(request, tool.name if tool else name, reason)


def report(request: "Request", name: str, error: "str | None") -> None:
    for observer in request.server.observers:
        try:
            observer(request, name, error)
        except Exception as crash:  # the tool has acted, so its result must stand
            print_exception(crash)
