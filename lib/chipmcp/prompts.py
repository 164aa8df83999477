"""Prompts: message templates that a user picks in the client."""

from .arguments import Invalid
from .catalog import Catalog, Entry
from .content import block, joined
from .encoding import encode, present

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arguments import Argument
    from .hints import Any, Handler, Parts, Sequence
    from .request import Request
    from .server import Server


class Prompt(Entry):
    def __init__(
        self,
        server: "Server",
        handler: "Handler",
        description: str,
        arguments: "Sequence[Argument]",
        *,
        name: "str | None" = None,
        title: "str | None" = None,
        context: bool = False,
    ) -> None:
        super().__init__(server, handler, arguments, context)
        listed = [
            present(name=each.name, description=each.description, required=each.required)
            for each in arguments
        ]
        self.description = description
        fields = present(title=title, description=description, arguments=listed)
        self.list_as(name or handler.__name__, fields)
        server.catalogs["prompts"].add(self, self.name)

    def succeed(self, request: "Request", value: "Any") -> "Parts":
        messages = []
        for item in value if isinstance(value, list) else [value]:
            role, content = item if isinstance(item, tuple) else ("user", item)
            if role not in ("user", "assistant"):
                raise ValueError("a message's role is user or assistant")
            opening = b'{"role":"%s","content":' % role.encode()
            messages.append([opening] + block(request, content) + [b"}"])
        return joined(b'"description":%s,"messages":[' % encode(self.description), messages)

    def fail(self, request: "Request", error: Exception) -> "Any":
        if isinstance(error, Invalid):
            raise request.invalid("arguments" + error.path, error.explain("argument"))
        raise error


def _get(request: "Request") -> "Any":
    prompt = request.server.catalogs["prompts"].find(request, request.need("name"))
    return prompt.run(request, request.arguments)


def install(server: "Server") -> None:
    prompts = server.catalogs["prompts"] = Catalog(b"prompts")
    server.methods["prompts/list"] = prompts.list
    server.methods["prompts/get"] = _get
    server.load("completion")
