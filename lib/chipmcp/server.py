"""The object that a program registers its handlers on, and that transports serve."""

import asyncio

from . import heap, overlays, tools
from .catalog import Catalog
from .codec import encode, present
from .limits import Limits
from .request import Request
from .stateless import PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arguments import Argument
    from .calls import Task
    from .context import Question
    from .hints import Any, Decorator, Handler
    from .sessions import Session


class Server:
    live = False  # offers sessions and streams
    started = False
    transports = 0
    # Replaced rather than changed, so that a server that has none pays for none.
    features: "tuple[str, ...]" = ()  # the overlays whose methods are offered
    startup: "tuple[Handler, ...]" = ()
    shutdown: "tuple[Handler, ...]" = ()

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
        self.context = Request  # or Context, once a handler wants one
        self.observers: "tuple[Handler, ...]" = ()
        self.meta = {PREFIX + "serverInfo": present(name=name, version=version, title=title)}
        self.stamp = b'"resultType":"complete","_meta":%s,' % encode(self.meta)
        self.instructions = instructions
        self.page_size = page_size
        self.cache_ms = cache_ms
        self.limits = limits or Limits()
        catalog = Catalog(b'"tools":[')
        self.catalogs = {"tools": catalog}
        self.methods: "dict[str, Handler]" = {"tools/call": tools.call, "tools/list": catalog.list}
        self.calls: "list[Request]" = []
        self.tasks: "list[Task]" = []
        self.questions: "list[Question]" = []
        self.sessions: "dict[str, Session]" = {}
        self.reminders: "dict[str, int]" = {}  # seconds until an overlay's expire() is due
        self.news = False  # a resource has changed; set here, since a first store allocates
        self.jobs: "dict[str, Any]" = {}  # the server's own asyncio tasks

    def tool(self, description: str, *arguments: "Argument", **options: "Any") -> "Decorator":
        """Register a tool.

        Options: name, title, schema, output, context, task, asks_first, and the hints read_only,
        destructive, idempotent and open_world.
        """
        return self._adding("tool", description, arguments, options)

    def resource(
        self, uri: str, description: str, *arguments: "Argument", **options: "Any"
    ) -> "Decorator":
        """Register a resource, or a template if the URI has {variables}.

        Options: name, title, mime_type, cache_ms, context.
        """
        return self._adding("resource", description, arguments, dict(options, uri=uri))

    def prompt(self, description: str, *arguments: "Argument", **options: "Any") -> "Decorator":
        """Register a prompt. Options: name, title, context."""
        return self._adding("prompt", description, arguments, options)

    def method(self, name: str) -> "Decorator":
        """Add a JSON-RPC method. Its handler takes (ctx, params) and returns a dict."""
        return self._adding("method", name, (), {})

    def _adding(self, kind: str, text: str, arguments: "Any", options: "Any") -> "Decorator":
        return overlays.registration.decorator(self, kind, text, arguments, options)

    def remove_tool(self, name: str) -> None:
        overlays.registration.remove(self, "tools", name)

    def remove_resource(self, uri: str) -> None:
        overlays.registration.remove(self, "resources", uri)

    def remove_prompt(self, name: str) -> None:
        overlays.registration.remove(self, "prompts", name)

    def compact(self, path: str) -> None:
        """Free heap by moving the listings so far into a file. Call it once, after registering."""
        overlays.compaction.compact(self, path)

    def on_startup(self, hook: "Handler") -> "Handler":
        """Run a function before the first transport starts."""
        self.startup += (hook,)
        return hook

    def on_shutdown(self, hook: "Handler") -> "Handler":
        """Run a function after the last transport stops. Later hooks run first."""
        self.shutdown = (hook,) + self.shutdown
        return hook

    def on_call(self, hook: "Handler") -> "Handler":
        """Run hook(ctx, name, error) after each tool call. `error` is text or None."""
        overlays.registration.offer_context(self)
        self.observers += (hook,)
        return hook

    def list_changed(self, kind: str) -> None:
        """Tell clients to list "tools", "resources" or "prompts" again."""
        for session in self.sessions.values():
            if kind in session.lists:
                session.notify(kind + "/list_changed", {})

    def resource_updated(self, uri: str) -> None:
        """Tell the resource's subscribers. It allocates nothing, so an interrupt may call it."""
        for key in self.sessions:
            topics = self.sessions[key].topics
            if uri in topics:
                topics[uri] = self.news = True

    def make_room(self) -> bool:
        """Call before holding more for a client. False if memory is tight."""
        if not heap.make_room() and len(self.calls) + len(self.tasks) + len(self.sessions) > 2:
            if "relief" not in self.jobs:
                self.jobs["relief"] = asyncio.create_task(overlays.relief.relieve(self))
        return not heap.tight

    def remind(self, name: str, seconds: int) -> None:
        """Have an overlay's expire() called by then. That returns the times of its next calls."""
        self.reminders[name] = min(seconds, self.reminders.get(name, seconds))

    def __aenter__(self) -> "Any":
        """A transport serves inside `async with server`, which runs the hooks and the chores."""
        return overlays.lifecycle.enter(self)

    def __aexit__(self, *error: "Any") -> "Any":
        return overlays.lifecycle.leave(self)

    async def keep_house(self) -> None:
        seconds = 0
        while True:
            try:
                await asyncio.sleep(1)
                seconds = (seconds + 1) % 5
                if not seconds:
                    heap.tidy()
                if heap.tight:
                    self.make_room()
                for name in tuple(self.reminders):
                    self.reminders[name] -= 1
                    if self.reminders[name] < 0:
                        left = getattr(overlays, name).expire(self)
                        del self.reminders[name]
                        if left:
                            self.reminders[name] = min(left)
            except MemoryError:
                pass  # it comes round again
