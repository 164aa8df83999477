"""completion/complete: suggests values for an argument of a prompt or a template."""

from .encoding import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Json
    from .request import Request
    from .server import Server


def _complete(request: "Request") -> "Any":
    reference, argument = request.need("ref", dict), request.need("argument", dict)
    name, typed = argument.get("name"), argument.get("value") or ""
    if type(name) is not str or type(typed) is not str:
        raise request.invalid("argument")
    found = [each for each in _arguments(request, reference) if each.name == name]
    if not found:  # MCP has no reference to a tool, so clients ask for those arguments by name
        declared = [tool.signature.children for tool in request.server.tools.entries]
        found = [each for children in declared for each in children if each.name == name]
    candidates = (found[0].complete or found[0].choices or ()) if found else ()
    if callable(candidates):
        candidates = candidates(typed)
        if hasattr(candidates, "send"):
            return _later(candidates, typed)
    return _result(candidates, typed)


def _arguments(request: "Request", reference: "Json") -> "Any":
    server, kind = request.server, reference.get("type")
    key, catalogs = reference.get("name"), []
    if kind == "ref/prompt":
        catalogs = [server.catalogs.get("prompts")]
    elif kind == "ref/resource" and server.resources:
        key, catalogs = reference.get("uri"), [server.resources.templates, server.resources]
    for catalog in catalogs:
        if catalog and type(key) is str and key in catalog.by_key:
            return catalog.by_key[key].signature.children
    raise request.invalid("ref")


async def _later(running: "Any", typed: str) -> "Json":
    return _result(await running, typed)


def _result(candidates: "Any", typed: str) -> "Json":
    texts = [each if type(each) is str else encode(each).decode() for each in candidates]
    values = [text for text in texts if text.lower().startswith(typed.lower())]
    return {
        "completion": {"values": values[:100], "total": len(values), "hasMore": len(values) > 100}
    }


def install(server: "Server") -> None:
    server.methods["completion/complete"] = _complete
