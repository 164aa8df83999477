"""Adds handlers to a server and removes them. Each one's listing is serialised once, here."""

from .. import core, features
from ..base import memory
from ..base.codec import encode, present
from ..core.catalog import Catalog, Entry
from ..core.declaration import Argument
from .tools import Tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Decorator, Handler, Json, Sequence, Signature
    from ..server import Server

PAGEABLE = True

_NAME_CHARACTERS = "_.-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"


def decorator(
    server: "Server", kind: str, text: str, arguments: "Sequence[Argument]", options: "Json"
) -> "Decorator":
    if type(text) is not str:
        raise TypeError('the decorator needs text: @server.%s("...")' % kind)

    def add(handler: "Handler") -> "Handler":
        if kind == "method":
            features.custom_methods.add(server, text, handler)
        else:
            _add(server, kind, text, arguments, dict(options), handler)
        return handler

    return add


def _add(
    server: "Server",
    kind: str,
    text: str,
    arguments: "Sequence[Argument]",
    options: "Json",
    handler: "Handler",
) -> None:
    memory.tidy()  # so that what lasts lands in the lowest gaps
    memory.has_room(1000)
    entry: "Any" = Tool() if kind == "tool" else Entry()
    entry.handler, entry.signature = handler, arguments
    entry.name = name = options.pop("name", None) or handler.__name__
    if options.pop("context", False):
        entry.context = True
    fields = present(title=options.pop("title", None), description=text)
    if meta := options.pop("meta", None):
        fields["_meta"] = meta
    is_listed = options.pop("listed", True)
    describe: "Handler" = {"tool": _tool, "resource": _resource, "prompt": _prompt}[kind]
    catalog = describe(server, entry, fields, **options)
    entry.listing = b'{"name":%s,%s' % (encode(name), encode(fields)[1:])
    if other := catalog.get(entry.name):
        raise ValueError("%s collides with %s" % (entry.name, other.name))
    entry.serial = catalog.serial = server.tools.serial = (
        server.tools.serial + 1
    )  # one count for all
    if is_listed:
        catalog.entries.append(entry)
    catalog.by_name[catalog.key_of(entry.name)] = entry
    server.list_changed(kind + "s")


def _tool(
    server: "Server",
    tool: Tool,
    fields: "Json",
    schema: "Json | None" = None,
    handler_checks: "Sequence[str]" = (),
    output: "Signature | None" = None,
    task: "bool | str" = False,
    asks_first: bool = False,
    read_only: "bool | None" = None,
    destructive: "bool | None" = None,
    idempotent: "bool | None" = None,
    open_world: "bool | None" = None,
) -> Catalog:
    name = tool.name
    if len(name) > 64 or name.strip(_NAME_CHARACTERS):
        raise ValueError("a tool's name is 1 to 64 letters, digits, _, - and . but not " + name)
    if schema is not None:
        core.raw_schema.vet(schema, schema, handler_checks)
        tool.signature = schema
    elif _switches(tool.signature):
        tool.switches = True
    fields["inputSchema"] = core.schemas.of_signature(tool.signature)
    if hints := present(
        readOnlyHint=read_only,
        destructiveHint=destructive,
        idempotentHint=idempotent,
        openWorldHint=open_world,
    ):
        fields["annotations"] = hints
    if output:
        tool.output, fields["outputSchema"] = output, core.schemas.of_signature(output)
    if task:
        tool.task = task
        fields["execution"] = {"taskSupport": "required" if task == "required" else "optional"}
        _offer(server, "tasks")
    if asks_first:
        tool.asks_first = True
    if read_only:
        tool.read_only = True
    if mirrored := _mirrored(fields["inputSchema"], ()):
        if len(dict(mirrored)) < len(mirrored):
            raise ValueError("two arguments have the same header")
        tool.mirrored = mirrored
    if "." in name:
        server.tools.dotted = True
    return server.tools


def _switches(arguments: "Any") -> bool:
    switches = [argument for argument in arguments if argument.off is not None]
    for argument in switches:
        core.conversion.inside(argument.name, core.conversion.check, argument, argument.off)
    return bool(switches)


def _mirrored(schema: "Any", path: "tuple[str, ...]") -> "list[tuple[bytes, tuple[str, ...]]]":
    found = []
    if isinstance(schema, dict):
        if header := schema.get("x-mcp-header"):
            is_simple = schema.get("type") in ("string", "integer", "boolean")
            if header.strip(_NAME_CHARACTERS) or not is_simple:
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
) -> Catalog:
    declared: "Any" = entry.signature
    declared = {argument.name: argument for argument in declared}
    variables = features.uri_template.variables(uri) if "{" in uri else ()
    entry.signature = tuple(declared.pop(each[0], None) or _text(each[0]) for each in variables)
    if declared:
        raise ValueError("%s has no variable %s" % (uri, min(declared)))
    if _offer(server, "resources"):
        server.catalogs["resources"] = Catalog(b"resources")
        server.catalogs["templates"] = Catalog(b"resourceTemplates")
    if variables:
        _offer(server, "completion")
    entry.name, entry.feature, entry.details = (
        uri,
        "chipmcp.features.contents",
        (mime_type, cache_ms),
    )
    fields.update(present(mimeType=mime_type))
    fields["uriTemplate" if variables else "uri"] = uri
    return server.catalogs["templates" if variables else "resources"]


def _text(name: str) -> Argument:
    argument = Argument(name)
    argument.kind = str
    return argument


def _prompt(server: "Server", entry: Entry, fields: "Json") -> Catalog:
    if _offer(server, "prompts"):
        server.catalogs["prompts"] = Catalog(b"prompts")
    _offer(server, "completion")
    entry.feature, entry.details = "chipmcp.features.prompts", fields["description"]
    declared: "Any" = entry.signature
    fields["arguments"] = [
        present(name=each.name, description=each.description or None, required=each.default is ...)
        for each in declared
    ]
    return server.catalogs["prompts"]


def remove(server: "Server", kind: str, name: str) -> None:
    catalog = server.catalogs["templates" if kind == "resources" and "{" in name else kind]
    if not (entry := catalog.get(name)):
        raise KeyError(name)
    key = catalog.key_of(name)
    catalog.entries = [each for each in catalog.entries if each not in (entry, entry.serial)]
    catalog.by_name.pop(key, None)
    if key == catalog.ready:
        catalog.ready = ""
    for shelf in catalog.shelves:
        line = features.shelf.indexed(catalog, key)  # blanked, since the rows follow the names
        shelf[1] = shelf[1].replace(b"\n%s\n" % line, b"\n%s\n" % (b" " * len(line)))
    server.list_changed(kind)


def _offer(server: "Server", feature: str) -> bool:
    """Switch a feature on. True the first time."""
    if feature in server.features:
        return False
    server.features += (feature,)
    return True
