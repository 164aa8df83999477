"""The object that a program registers its handlers on, and that transports serve."""

import asyncio

from . import core, features, revisions
from .base import memory
from .base.codec import present
from .base.limits import Limits
from .base.port import print_exception
from .core.catalog import Catalog
from .features.tools import call_tool, list_tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .context import Context
    from .core.declaration import Argument
    from .core.request import Peer, Request
    from .core.session import Session
    from .features.questions import Question
    from .features.task_life import Task
    from .hints import Any, Decorator, Handler, Json, Outcome, Pending

_CONTEXT = "chipmcp.context"


class Server:
    started = False
    transports = 0
    heard = 0  # messages in this second
    is_busy = False  # it heard several in the last one
    stamp = b""  # of a stateless result, once there has been one
    # Replaced rather than changed, so that a server that has none pays for none.
    features: "tuple[str, ...]" = ("logging", "subscriptions")  # whose methods are offered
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
        self.info = present(name=name, version=version, title=title)
        self.instructions = instructions
        self.page_size = page_size
        self.cache_ms = cache_ms
        self.limits = limits or Limits()
        self.tools = Catalog(b"tools")
        self.catalogs = {"tools": self.tools}
        self.methods: "dict[str, Handler]" = {"tools/call": call_tool, "tools/list": list_tools}
        self.observers: "tuple[Handler, ...]" = ()  # take a tool call's request, and its error
        self.inlets: "list[Handler]" = []  # each transport's way to mark what waits as overtaken
        self.calls: "list[Request]" = []
        self.tasks: "list[Task]" = []
        self.questions: "list[Question]" = []
        self.sessions: "dict[str, Session]" = {}
        self.reminders: "dict[str, int]" = {}  # seconds until each module's expire() is due
        self.news = False  # a resource has changed; set here, since a first store allocates
        self.jobs: "dict[str, asyncio.Task[None]]" = {}  # the server's own

    def tool(self, description: str, *arguments: "Argument", **options: "Any") -> "Decorator":
        """Register a tool.

        Options: name, title, meta, listed, schema, handler_checks, output, context, task,
        asks_first, and the hints read_only, destructive, idempotent and open_world.
        """
        return features.registration.decorator(self, "tool", description, arguments, options)

    def resource(
        self, uri: str, description: str, *arguments: "Argument", **options: "Any"
    ) -> "Decorator":
        """Register a resource, or a template if the URI has {variables}.

        Options: name, title, meta, listed, mime_type, cache_ms, context.
        """
        options["uri"] = uri
        return features.registration.decorator(self, "resource", description, arguments, options)

    def prompt(self, description: str, *arguments: "Argument", **options: "Any") -> "Decorator":
        """Register a prompt. Options: name, title, meta, listed, context."""
        return features.registration.decorator(self, "prompt", description, arguments, options)

    def method(self, name: str) -> "Decorator":
        """Add a JSON-RPC method. Its handler takes (ctx, params) and returns a dict."""
        return features.registration.decorator(self, "method", name, (), {})

    def remove_tool(self, name: str) -> None:
        features.registration.remove(self, "tools", name)

    def remove_resource(self, uri: str) -> None:
        features.registration.remove(self, "resources", uri)

    def remove_prompt(self, name: str) -> None:
        features.registration.remove(self, "prompts", name)

    def compact(self, path: str) -> None:
        """Free heap by moving the listings so far into a file. Call it once, after registering."""
        features.compaction.compact(self, path)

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
        self.observers += (
            lambda request, error: hook(self.context(request), request.tool.name, error),
        )
        return hook

    def list_changed(self, kind: str) -> None:
        """Tell clients to list "tools", "resources" or "prompts" again."""
        for session in self.sessions.values():
            if kind in session.lists:
                session.notify(kind + "/list_changed", {})

    def resource_updated(self, uri: str) -> None:
        """Tell the resource's subscribers. It allocates nothing, so an interrupt may call it."""
        count = 0
        while count != len(self.sessions):  # the event loop may add one meanwhile, and reorder them
            count = len(self.sessions)
            self._mark(uri)

    def _mark(self, uri: str) -> None:
        # It changes no dict, so on another thread it cannot bring back an ended subscription.
        for key in self.sessions:
            if mark := self.sessions[key].topics.get(uri):
                mark[0] = True
                self.news = True

    def __aenter__(self) -> "Pending":
        """A transport serves inside `async with server`, which runs the hooks and the chores."""
        return core.lifecycle.enter(self)

    def __aexit__(self, *error: object) -> "Pending":
        return core.lifecycle.leave(self)

    # The rest is for the library. The core knows no feature, and reaches them through these.

    def context(self, request: "Request") -> "Context":
        return memory.load(_CONTEXT).Context(request)

    def with_context(self, pending: "Pending") -> "Pending":
        """For a handler that waits, and has a context all the while."""
        return memory.holding(_CONTEXT, pending)

    def route(self, request: "Request") -> "Handler":
        """The function that answers a request."""
        if revisions.recognise(request):
            return features.answers.resume
        return self.methods.get(request.method) or features.find_method(request)

    def hear(self, peer: "Peer", message: "Json") -> None:
        """Take a notification, or the answer to a question."""
        if message.get("method") is None:
            if self.questions:
                features.answers.take(self, peer, message)
        elif message["method"] == "notifications/cancelled":
            features.relief.cancel_as_asked(self, peer, message.get("params"))

    def wind_up(self, request: "Request", outcome: "Outcome | None") -> None:
        """End the questions and the task of a call that has ended."""
        if self.questions:
            features.questions.withdraw_all(request)
        if request.task:
            features.task_life.finish(self, request.task, outcome)

    def let_go(self, peer: "Peer") -> None:
        """While memory is short, free what absent clients have left. Call it between requests."""
        if len(self.tasks) > 1 or len(self.questions) > 1 or len(self.sessions) > 2:
            features.relief.let_go(self, peer)

    def end_unanswered(self, peer: "Peer") -> bool:
        return features.relief.end_unanswered(self, peer)

    def remind(self, path: str, seconds: int) -> None:
        """Have a module's expire() called by then. That returns the times of its next calls."""
        self.reminders[path] = min(seconds, self.reminders.get(path, seconds))

    async def keep_house(self) -> None:
        seconds = 0
        while True:
            await asyncio.sleep(1)
            try:
                seconds = (seconds + 1) % 4
                self.is_busy = self.heard > 1
                if self.is_busy:  # a crowd leaves lasting objects, which must lie low
                    memory.tidy()
                elif not seconds:
                    memory.rest()
                self.heard = 0
                self._expire()
            except Exception as error:  # it comes round again
                print_exception(error)

    def _expire(self) -> None:
        """Apart from `keep_house`, whose lasting frame would keep the modules that this calls."""
        for path in tuple(self.reminders):
            self.reminders[path] -= 1
            if self.reminders[path] < 0:
                left = memory.load(path).expire(self)
                del self.reminders[path]
                if left:
                    self.remind(path, min(left))
