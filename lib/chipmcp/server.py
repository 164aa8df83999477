"""The object that a program registers its handlers on, and that transports serve."""

import asyncio

from . import sessions, stateless
from .encoding import encode, present
from .limits import Limits
from .port import print_exception
from .request import Request
from .tools import Tool, Tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arguments import Argument
    from .catalog import Catalog
    from .hints import Any, Decorator, Handler, Json, Sequence
    from .questions import Questions
    from .resources import Resources
    from .tasks import Tasks


class Server:
    # Features that are loaded when a registration needs them.
    resources: "Resources | None" = None
    questions: "Questions | None" = None
    tasks: "Tasks | None" = None
    context = Request
    observers: "Sequence[Handler]" = ()

    def __init__(
        self,
        name: str,
        version: str,
        *,
        title: "str | None" = None,
        instructions: "str | None" = None,
        page_size: "int | None" = None,
        cache_ms: int = 0,
        limits: "Limits | None" = None,
    ) -> None:
        """Create a server.

        :param instructions: Tells a model how to use the server.
        :param page_size: Entries in a page of a listing. By default there is one page.
        :param cache_ms: How long a 2026-07-28 client may cache listings.
        """
        self.name = name
        self.info = present(name=name, version=version, title=title)
        self.meta = {stateless.PREFIX + "serverInfo": self.info}
        self.stamp = b'"resultType":"complete","_meta":%s,' % encode(self.meta)
        self.instructions = instructions
        self.page_size = page_size
        self.cache_ms = cache_ms
        self.limits = limits or Limits()
        self.tools = Tools(b"tools")
        self.catalogs: "dict[str, Catalog]" = {"tools": self.tools}
        self.methods: "dict[str, Handler]" = {
            "tools/call": self.tools.call,
            "tools/list": self.tools.list,
        }
        handshake = {"server/discover": stateless.discover}
        handshake.update(sessions.METHODS)
        self.era_methods: "Sequence[dict[str, Handler]]" = (handshake, stateless.METHODS.copy())
        self.calls: "list[Request]" = []  # those with an async handler under way
        self.audiences: "dict[Any, Any]" = {}
        self.chores: "list[Handler]" = [sessions.expire]  # each takes the server, once a second
        self.loaded: "list[str]" = []
        self.startup: "list[Handler]" = []
        self.shutdown: "list[Handler]" = []
        self.transports = 0
        self.started: "Any" = None

    def tool(self, description: str, *arguments: "Argument", **options: "Any") -> "Decorator":
        """Register a tool.

        Options: name, title, schema, output, context, task, asks_first, and the hints read_only,
        destructive, idempotent and open_world.
        """
        return self._adding("tools", Tool, description, arguments, **options)

    def resource(
        self, uri: str, description: str, *arguments: "Argument", **options: "Any"
    ) -> "Decorator":
        """Register a resource, or a template if the URI has {variables}.

        Options: name, title, mime_type, cache_ms, context.
        """
        resource = self.load("resources").Resource
        return self._adding("resources", resource, uri, description, arguments, **options)

    def prompt(self, description: str, *arguments: "Argument", **options: "Any") -> "Decorator":
        """Register a prompt. Options: name, title, context."""
        prompt = self.load("prompts").Prompt
        return self._adding("prompts", prompt, description, arguments, **options)

    def _adding(
        self, kind: str, entry: "Handler", *details: "Any", **options: "Any"
    ) -> "Decorator":
        if any(callable(detail) for detail in details):
            raise TypeError('the decorator needs a description: @server.tool("What it does.")')

        def add(handler: "Handler") -> "Handler":
            entry(self, handler, *details, **options)
            self.list_changed(kind)
            return handler

        return add

    def remove_tool(self, name: str) -> None:
        self._remove("tools", name)

    def remove_resource(self, uri: str) -> None:
        self._remove("resources", uri)

    def remove_prompt(self, name: str) -> None:
        self._remove("prompts", name)

    def _remove(self, kind: str, key: str) -> None:
        self.catalogs[kind].remove(key)
        self.list_changed(kind)

    def method(self, name: str) -> "Decorator":
        """Add a JSON-RPC method. Its handler takes (ctx, params) and returns a dict."""
        return self.load("custom_methods").adding(self, name)

    def on_startup(self, hook: "Handler") -> "Handler":
        """Run a function before the first transport starts."""
        self.startup.append(hook)
        return hook

    def on_shutdown(self, hook: "Handler") -> "Handler":
        """Run a function after the last transport stops. Later hooks run first."""
        self.shutdown.insert(0, hook)
        return hook

    def on_call(self, observer: "Handler") -> "Handler":
        """Run observer(ctx, name, error) after each tool call. `error` is text or None."""
        self.load("context")
        self.observers = list(self.observers) + [observer]
        return observer

    def list_changed(self, kind: str) -> None:
        """Tell clients to list "tools", "resources" or "prompts" again."""
        for audience in self.audiences.values():
            if kind in audience.lists:
                audience.notify(kind + "/list_changed", {})

    def resource_updated(self, uri: str) -> None:
        """Tell the resource's subscribers. Safe in an interrupt handler."""
        if self.resources:
            self.resources.mark(uri)

    def load(self, feature: str) -> "Any":
        """Import a feature now, while the heap is still whole, and let it install itself."""
        module = __import__("chipmcp." + feature, None, None, ("install",))
        if feature not in self.loaded:
            self.loaded.append(feature)
            module.install(self)
        return module

    def capabilities(self) -> "Json":
        capabilities: "Json" = {kind: {"listChanged": True} for kind in self.catalogs}
        capabilities["logging"] = {}
        if self.resources:
            capabilities["resources"]["subscribe"] = True
        if "completion" in self.loaded:
            capabilities["completions"] = {}
        return capabilities

    async def __aenter__(self) -> "Server":
        """A transport serves inside `async with server`, which runs the hooks and the chores."""
        self.transports += 1
        try:
            if self.transports == 1:
                self.started = asyncio.Event()
                self.housekeeper = asyncio.create_task(self._keep_house())
                for hook in self.startup:
                    await _completed(hook())
                self.started.set()
            await self.started.wait()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exception: "Any") -> None:
        self.transports -= 1
        if self.transports:
            return
        self.housekeeper.cancel()
        for request in list(self.calls):
            request.cancel()
        await asyncio.sleep(0)  # lets the cancelled handlers run their `finally`
        for hook in self.shutdown:
            try:
                await _completed(hook())
            except Exception as error:  # the other hooks may have hardware to switch off
                print_exception(error)

    async def _keep_house(self) -> None:
        while True:
            await asyncio.sleep(1)
            for chore in self.chores:
                try:
                    chore(self)
                except MemoryError:
                    pass  # it comes round again


async def _completed(result: "Any") -> None:
    if hasattr(result, "send"):
        await result
