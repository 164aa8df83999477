"""Adds handlers to a server and removes them. A listing is serialised once, here."""

import gc

from .. import overlays
from ..arguments import Str
from ..catalog import Catalog, Entry
from ..codec import encode, present
from ..tools import Tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Decorator, Handler, Json
    from ..server import Server

_NAME_CHARACTERS = "_.-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
_MIRRORABLE = ("string", "integer", "boolean")


def decorator(
    server: "Server", kind: str, text: str, arguments: "Any", options: "Json"
) -> "Decorator":
    if type(text) is not str:
        raise TypeError('the decorator needs text: @server.%s("...")' % kind)

    def add(handler: "Handler") -> "Handler":
        if kind == "method":
            from ..custom_methods import add_method

            offer_context(server)
            add_method(server, text, handler)
            return handler
        gc.collect()  # so that what lasts lands in the lowest gaps
        entry = Tool() if kind == "tool" else Entry()
        entry.handler, entry.signature, rest = handler, arguments, dict(options)
        entry.name = rest.pop("name", None) or handler.__name__
        if rest.pop("context", False):
            entry.context = True
            offer_context(server)
        fields = present(title=rest.pop("title", None), description=text)
        name = entry.name
        describe: "Any" = _tool if kind == "tool" else _resource if kind == "resource" else _prompt
        catalog, names = describe(server, entry, fields, **rest)
        comma = b"," if catalog.entries else b""
        listing = b'%s{"name":%s,%s' % (comma, encode(name), encode(fields)[1:])
        for each in names:
            if each in catalog.by_name:
                raise ValueError("%s collides with %s" % (entry.name, catalog.by_name[each].name))
        entry.serial = catalog.serial = catalog.serial + 1
        catalog.entries.append(entry)
        catalog.parts = catalog.parts[:-1] + [listing, b"]"]
        for each in names:
            catalog.by_name[each] = entry
        server.list_changed(kind + "s")
        return handler

    return add


def _tool(
    server: "Server",
    tool: Tool,
    fields: "Json",
    schema: "Json | None" = None,
    output: "Any" = None,
    task: "bool | str" = False,
    asks_first: bool = False,
    read_only: "bool | None" = None,
    destructive: "bool | None" = None,
    idempotent: "bool | None" = None,
    open_world: "bool | None" = None,
) -> "tuple[Catalog, tuple[str, ...]]":
    name = tool.name
    if len(name) > 64 or name.strip(_NAME_CHARACTERS):
        raise ValueError("a tool's name is 1 to 64 letters, digits, _, - and . but not " + name)
    if schema is not None:
        overlays.raw_schema.check_references(schema, schema)
        tool.signature = schema
    fields["inputSchema"] = overlays.schemas.of_signature(tool.signature)
    if hints := present(
        readOnlyHint=read_only,
        destructiveHint=destructive,
        idempotentHint=idempotent,
        openWorldHint=open_world,
    ):
        fields["annotations"] = hints
    if output:
        tool.output, fields["outputSchema"] = output, overlays.schemas.of_signature(output)
    if task:
        tool.task, tool.asks_first = task, asks_first
        fields["execution"] = {"taskSupport": "required" if task == "required" else "optional"}
        _offer(server, "tasks")
    if read_only:
        tool.read_only = True
    if mirrored := _mirrored(fields["inputSchema"], ()):
        if len(dict(mirrored)) < len(mirrored):
            raise ValueError("two arguments have the same header")
        tool.mirrored = mirrored
    if "." in name:
        server.catalogs["tools"].dotted = True
    return server.catalogs["tools"], (name, name.replace(".", "_"))


def _mirrored(schema: "Any", path: "tuple[str, ...]") -> "list[tuple[bytes, tuple[str, ...]]]":
    found = []
    if isinstance(schema, dict):
        if header := schema.get("x-mcp-header"):
            if header.strip(_NAME_CHARACTERS) or schema.get("type") not in _MIRRORABLE:
                raise ValueError("header %s needs a plain name, and a Str, Int or Bool" % header)
            found.append((b"mcp-param-" + header.lower().encode(), path))
        for name, child in schema.get("properties", {}).items():
            found += _mirrored(child, path + (name,))
    return found


def _resource(
    server: "Server",
    entry: Entry,
    fields: "Json",
    uri: str,
    mime_type: "str | None" = None,
    cache_ms: int = 0,
) -> "tuple[Catalog, tuple[str, ...]]":
    declared = {argument.name: argument for argument in entry.signature}
    variables = overlays.uri_template.variables(uri) if "{" in uri else ()
    entry.signature = tuple(declared.pop(each[0], None) or Str(each[0]) for each in variables)
    if declared:
        raise ValueError("%s has no variable %s" % (uri, min(declared)))
    if _offer(server, "resources"):
        server.catalogs["resources"] = Catalog(b'"resources":[')
        server.catalogs["templates"] = Catalog(b'"resourceTemplates":[')
    if variables:
        _offer(server, "completion")
    entry.name, entry.kind, entry.details = uri, "resources", (mime_type, cache_ms)
    fields.update(present(mimeType=mime_type))
    fields["uriTemplate" if variables else "uri"] = uri
    return server.catalogs["templates" if variables else "resources"], (uri,)


def _prompt(server: "Server", entry: Entry, fields: "Json") -> "tuple[Catalog, tuple[str, ...]]":
    if _offer(server, "prompts"):
        server.catalogs["prompts"] = Catalog(b'"prompts":[')
    _offer(server, "completion")
    entry.kind, entry.details = "prompts", fields["description"]
    fields["arguments"] = [
        present(name=each.name, description=each.description or None, required=each.default is ...)
        for each in entry.signature
    ]
    return server.catalogs["prompts"], (entry.name,)


def remove(server: "Server", kind: str, name: str) -> None:
    catalog = server.catalogs["templates" if kind == "resources" and "{" in name else kind]
    entry = catalog.by_name[name]
    parts: "Any" = catalog.parts[:]
    del parts[catalog.entries.index(entry) + 1]
    if type(parts[1]) is bytes:
        parts[1] = parts[1].lstrip(b",")
    catalog.parts = parts
    catalog.entries.remove(entry)
    catalog.by_name = {key: other for key, other in catalog.by_name.items() if other is not entry}
    server.list_changed(kind)


def _offer(server: "Server", feature: str) -> bool:
    """Switch a feature on. True the first time."""
    if feature in server.features:
        return False
    server.features += (feature,)
    server.live = True
    return True


def offer_context(server: "Server") -> None:
    from ..context import Context

    server.context, server.live = Context, True
