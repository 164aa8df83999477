"""Tools: registration, tools/call, and turning what a handler returns into a result."""

from .arguments import Invalid, signature
from .catalog import Catalog, Entry
from .encoding import encode, present
from .errors import McpError, ToolError
from .request import describe
from .stateless import check_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Handler, Json, Message, Sequence
    from .request import Request
    from .server import Server

_NAME_CHARACTERS = "_.-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"


class Tool(Entry):
    # An instance stores only what differs from these, which saves heap.
    read_only = asks_first = False
    task: "bool | str" = False
    output: "Any" = None
    mirrored: "Sequence[tuple[bytes, tuple[str, ...]]]" = ()  # headers, and their arguments' paths

    def __init__(
        self,
        server: "Server",
        handler: "Handler",
        description: str,
        arguments: "Any",
        *,
        name: "str | None" = None,
        title: "str | None" = None,
        schema: "Json | None" = None,
        output: "Any" = None,
        context: bool = False,
        task: "bool | str" = False,
        asks_first: bool = False,
        read_only: "bool | None" = None,
        destructive: "bool | None" = None,
        idempotent: "bool | None" = None,
        open_world: "bool | None" = None,
    ) -> None:
        name = name or handler.__name__
        if len(name) > 64 or name.strip(_NAME_CHARACTERS):
            raise ValueError("a tool's name is 1 to 64 letters, digits, _, - and . but not " + name)
        super().__init__(server, handler, schema or arguments, context)
        hints = present(
            readOnlyHint=read_only,
            destructiveHint=destructive,
            idempotentHint=idempotent,
            openWorldHint=open_world,
        )
        inputs = self.signature.schema()
        fields = present(
            title=title, description=description, inputSchema=inputs, annotations=hints or None
        )
        if output:
            self.output = signature(output)
            fields["outputSchema"] = self.output.schema()
        if task:
            self.task, self.asks_first = task, asks_first
            fields["execution"] = {"taskSupport": "required" if task == "required" else "optional"}
            server.load("tasks")
        if read_only:
            self.read_only = True
        if mirrored := _mirrored(inputs, ()):
            self.mirrored = mirrored
        if "." in name:
            self.dots = name.count(".")
        self.list_as(name, fields)
        server.tools.add(self, name, name.replace(".", "_"))

    def succeed(self, request: "Request", value: "Any") -> "Message":
        if self.output:
            self.check_output(value)
        if type(value) is str and len(value) < 1024:
            result = b'"content":[{"type":"text","text":' + encode(value) + b"}]"
        else:
            result = _result(request, value)
        if request.server.observers:
            self.report(request, None)
        return result

    def check_output(self, value: "Any") -> None:
        try:
            self.output.check(value, True)
        except Invalid as error:
            raise ToolError(error.explain("result from the tool"))

    def fail(self, request: "Request", error: Exception) -> bytes:
        text = error.explain("argument") if isinstance(error, Invalid) else describe(error)
        request.failed = True
        self.report(request, text)
        if isinstance(error, McpError):
            raise error
        return b'"content":[{"type":"text","text":%s}],"isError":true' % encode(text)

    def report(self, request: "Request", error: "str | None") -> None:
        for observer in request.server.observers:
            try:
                observer(request, self.name, error)
            except Exception as crash:  # the tool has acted, so its result must stand
                describe(crash)


def _result(request: "Request", value: "Any") -> "Message":
    if value is None:
        return b'"content":[]'
    items = value if isinstance(value, (list, tuple)) else (value,)
    try:
        for item in items:
            if hasattr(item, "as_result"):
                return item.as_result(request, items)
        written = encode(value)
    except TypeError as error:
        raise ToolError("The result cannot be sent: %s." % error)
    text = written if type(value) is str else encode(written.decode())
    structured = [b',"structuredContent":', written] if isinstance(value, dict) else []
    return [b'"content":[{"type":"text","text":', text, b"}]"] + structured


def _mirrored(schema: "Any", path: "tuple[str, ...]") -> "list[tuple[bytes, tuple[str, ...]]]":
    found = []
    if isinstance(schema, dict):
        if header := schema.get("x-mcp-header"):
            found.append((b"mcp-param-" + header.lower().encode(), path))
        for name, child in schema.get("properties", {}).items():
            found += _mirrored(child, path + (name,))
    return found


class Tools(Catalog):
    def call(self, request: "Request") -> "Any":
        tool, peer = self.find(request, request.need("name")), request.peer
        if tool.mirrored and request.modern and peer.headers is not None:
            for header, path in tool.mirrored:
                value: "Any" = request.arguments
                for name in path:
                    value = value.get(name) if type(value) is dict else None
                check_header(peer.headers, header, value)
        if peer.read_only and not tool.read_only:
            return tool.fail(request, ToolError("This token is read-only."))
        tasks = request.server.tasks
        if tasks and (tool.task or "task" in request.params):
            return tasks.call(request, tool)
        return tool.run(request, request.arguments)
