"""The `ctx` that a handler gets: its request, and the ways to talk to the client meanwhile."""

import asyncio

from .arguments import signature
from .encoding import notification, present
from .outbox import Outbox
from .questions import Questions
from .request import Request
from .sessions import LOG_LEVELS, VERSIONS, name_of, offers
from .stateless import CAPABILITIES, LOG_LEVEL, PREFIX, VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arguments import Argument
    from .hints import Any, Handler, Json
    from .server import Server


def install(server: "Server") -> None:
    server.context = Context
    server.questions = Questions(server)


class Context(Request):
    reported: "float | None" = None

    def __getattr__(self, name: str) -> "Any":
        """Facts that few handlers read. A property would slow every request's stores."""
        session = self.peer.session
        if name == "is_task":
            return self.task is not None
        if name == "protocol_version":
            older = session.version if session else self.peer.version or VERSIONS[0]
            return VERSION if self.modern else older
        if name == "client_name":
            return (
                name_of(self.meta(PREFIX + "clientInfo")) or (session and session.client_name) or ""
            )
        raise AttributeError(name)

    def meta(self, key: str) -> "Any":
        return self.params.get("_meta", {}).get(key)

    def can(self, capability: str) -> bool:
        """Whether the client offers "elicitation", "sampling" or "roots"."""
        if self.modern:
            return capability in offers(self.meta(CAPABILITIES))
        return bool(self.peer.session and capability in self.peer.session.offers)

    def route(self) -> "Any":
        """The outbox for messages ahead of the reply, if the client has one."""
        if self.outbox and self.peer.streams:
            return self.outbox
        return self.session_stream()

    def session_stream(self) -> "Any":
        session = not self.modern and self.peer.session
        kept = session and self.server.audiences.get(session.key)
        return kept.stream if kept else None

    async def notify(self, method: str, params: "Json") -> None:
        if outbox := self.route():
            outbox.put(notification(method, self.task.tagged(params) if self.task else params))
            await asyncio.sleep(0)  # lets it be sent before a busy handler adds more

    async def progress(
        self, progress: float, total: "float | None" = None, message: "str | None" = None
    ) -> None:
        """Report progress, if the client asked for it. Only an increase is sent."""
        token = self.meta("progressToken")
        if type(token) in (str, int) and (self.reported is None or progress > self.reported):
            self.reported = progress
            report = present(progressToken=token, progress=progress, total=total, message=message)
            await self.notify("progress", report)

    report_progress = progress

    async def log(self, level: str, data: "Any", logger: "str | None" = None) -> None:
        """Send a log message, if the client wants that level."""
        session = self.peer.session
        least = self.meta(LOG_LEVEL) if self.modern else session.log_level if session else "info"
        if LOG_LEVELS.index(level) >= LOG_LEVELS.index(least or level) and least:
            await self.notify("message", dict(present(level=level, logger=logger), data=data))

    def debug(self, data: "Any") -> "Any":
        return self.log("debug", data)

    def info(self, data: "Any") -> "Any":
        return self.log("info", data)

    def warning(self, data: "Any") -> "Any":
        return self.log("warning", data)

    def error(self, data: "Any") -> "Any":
        return self.log("error", data)

    async def elicit(
        self,
        message: str,
        *fields: "Argument",
        schema: "Json | None" = None,
        key: "str | None" = None,
    ) -> "Json":
        """Ask the user. Returns `action`, and checked `content` when that is "accept"."""
        form = signature(schema or fields)

        def check(answer: "Json") -> "Json":
            action = answer["action"]
            if action in ("decline", "cancel"):
                return {"action": action}
            if action != "accept":
                raise ValueError
            return {"action": action, "content": form.members(answer.get("content") or {})}

        params = {"message": message, "requestedSchema": form.schema()}
        return await self._ask("elicitation/create", params, key, check)

    async def sample(
        self, prompt: "Any", max_tokens: int = 256, key: "str | None" = None, **params: "Any"
    ) -> "Json":
        """Ask the client's model. `prompt` is text or a list of MCP messages."""
        if isinstance(prompt, str):
            prompt = [{"role": "user", "content": {"type": "text", "text": prompt}}]
        params.update(messages=prompt, maxTokens=max_tokens)
        return await self._ask("sampling/createMessage", params, key, _with_content)

    async def roots(self, key: "str | None" = None) -> "list[Json]":
        """Ask for the client's roots."""
        return await self._ask("roots/list", {}, key, _roots)

    def _ask(self, *question: "Any") -> "Any":
        assert self.server.questions
        return self.server.questions.ask(self, *question)

    def ask_later(self, method: str, params: "Json", on_answer: "Handler") -> "str | None":
        """Send a request on the session's open stream and return its id, or None without one."""
        assert self.server.questions
        return self.server.questions.ask_later(self, method, params, on_answer)

    async def start_task(self) -> None:
        """In a tool with asks_first=True, turn the call into a task from here on."""
        if self.server.tasks:
            self.server.tasks.detach(self)

    async def close_sse_stream(self) -> None:
        """End the HTTP response. The client reconnects to collect the rest."""
        outbox, peer = self.outbox, self.peer
        resumable = peer.session and peer.streams and self.protocol_version == VERSIONS[0]
        if resumable and isinstance(outbox, Outbox) and not outbox.standing:
            outbox.interrupted = True
            outbox.changed.set()
            await asyncio.sleep(0)


def _with_content(answer: "Json") -> "Json":
    if type(answer["content"]) not in (dict, list):
        raise ValueError
    return answer


def _roots(answer: "Json") -> "list[Json]":
    if type(answer["roots"]) is not list:
        raise ValueError
    return answer["roots"]
