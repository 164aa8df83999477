"""Resources and templates: reading them, and telling subscribers that they changed."""

import asyncio

from .arguments import Invalid, Str
from .catalog import Catalog, Entry
from .content import File, resource_contents
from .encoding import encode, present
from .errors import INVALID_PARAMS, McpError, over_limit
from .port import Flag
from .sessions import kept

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arguments import Argument
    from .hints import Any, Handler, Json, Parts, Sequence
    from .request import Request
    from .server import Server
    from .sessions import Audience

_MAX_URI = 512


class Resource(Entry):
    template: "Any" = None
    mime_type: "str | None" = None
    cache_ms = 0

    def __init__(
        self,
        server: "Server",
        handler: "Handler",
        uri: str,
        description: str,
        arguments: "Sequence[Argument]",
        *,
        name: "str | None" = None,
        title: "str | None" = None,
        mime_type: "str | None" = None,
        cache_ms: int = 0,
        context: bool = False,
    ) -> None:
        catalog: "Any" = server.resources
        fields = present(title=title, description=description, mimeType=mime_type)
        declared = {argument.name: argument for argument in arguments}
        if "{" in uri:
            from .uri_template import UriTemplate

            server.load("completion")
            self.template, catalog = UriTemplate(uri), catalog.templates
            variables = self.template.variables
            arguments = [declared.pop(each[0], None) or Str(each[0]) for each in variables]
        if declared:
            raise ValueError("%s has no variable %s" % (uri, min(declared)))
        super().__init__(server, handler, arguments, context)
        if mime_type:
            self.mime_type = mime_type
        if cache_ms:
            self.cache_ms = cache_ms
        fields["uriTemplate" if self.template else "uri"] = uri
        self.list_as(name or handler.__name__.replace("<lambda>", uri), fields)
        catalog.add(self, uri)

    def succeed(self, request: "Request", value: "Any") -> "Parts":
        uri, mime_type = request.params["uri"], self.mime_type
        if value is None:
            raise _not_found(request, uri)
        if not isinstance(value, (str, bytes, bytearray, memoryview, File)):
            value, mime_type = encode(value).decode(), mime_type or "application/json"
        request.cache_ms = self.cache_ms
        return [b'"contents":['] + resource_contents(uri, value, mime_type) + [b"]"]

    def fail(self, request: "Request", error: Exception) -> "Any":
        raise _not_found(request, request.params["uri"]) if isinstance(error, Invalid) else error


def _not_found(request: "Request", uri: str) -> McpError:
    code = INVALID_PARAMS if request.modern else -32002
    return McpError(code, "Resource not found", {"uri": uri[:_MAX_URI]})


class Resources(Catalog):
    news: "Any" = None  # a flag that wakes the announcer, once anyone has subscribed

    def __init__(self, server: "Server") -> None:
        super().__init__(b"resources")
        self.server = server
        self.templates = Catalog(b"resourceTemplates")

    def remove(self, key: str) -> None:
        Catalog.remove(self.templates if "{" in key else self, key)

    def locate(self, uri: str) -> "tuple[Resource | None, Json]":
        if uri in self.by_key:
            return self.by_key[uri], {}
        for resource in self.templates.entries if len(uri) <= _MAX_URI else ():
            if values := resource.template.match(uri):
                return resource, values
        return None, {}

    def read(self, request: "Request") -> "Any":
        uri = request.need("uri")
        resource, values = self.locate(uri)
        if not resource:
            raise _not_found(request, uri)
        return resource.run(request, values)

    def subscribe(self, request: "Request", audience: "Audience | None", uri: str) -> bool:
        """Add a subscription. False if there is no such resource."""
        if not self.locate(uri)[0]:
            return False
        if audience and uri not in audience.topics:
            limit = self.server.limits.subscriptions
            if len(audience.topics) >= limit:
                raise over_limit("subscriptions", limit)
            if not self.news:
                self.news, self.announcer = Flag(), asyncio.create_task(self._announce())
            audience.topics = audience.topics or {}
            audience.topics[uri] = False
        return True

    def subscribe_session(self, request: "Request") -> "Json":
        uri = request.need("uri")
        if not self.subscribe(request, kept(request), uri):
            raise _not_found(request, uri)
        return {}

    def unsubscribe_session(self, request: "Request") -> "Json":
        uri = request.need("uri")
        if request.peer.session:
            request.peer.session.topics.pop(uri, None)
        return {}

    def mark(self, uri: str) -> None:
        """Note a change. This may run in an interrupt, so it allocates nothing."""
        audiences = self.server.audiences
        for key in audiences:
            topics = audiences[key].topics
            if uri in topics:
                topics[uri] = True
                self.news.set()

    async def _announce(self) -> None:
        while True:
            try:
                await self.news.wait()
                for audience in self.server.audiences.values():
                    for uri in audience.topics:
                        if audience.topics[uri]:
                            audience.topics[uri] = False
                            audience.notify("resources/updated", {"uri": uri})
            except MemoryError:
                await asyncio.sleep(0.1)
                self.news.set()

    def stop(self) -> None:
        if self.news:
            self.server.audiences.clear()
            self.announcer.cancel()
            self.news = None


def install(server: "Server") -> None:
    resources = server.resources = server.catalogs["resources"] = Resources(server)
    server.methods["resources/list"] = resources.list
    server.methods["resources/templates/list"] = resources.templates.list
    server.methods["resources/read"] = resources.read
    server.era_methods[False]["resources/subscribe"] = resources.subscribe_session
    server.era_methods[False]["resources/unsubscribe"] = resources.unsubscribe_session
    server.on_shutdown(resources.stop)
