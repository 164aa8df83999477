"""The `ctx` that a handler gets: its request, and the ways to talk to the client meanwhile."""

import asyncio

from . import overlays
from .request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arguments import Argument
    from .hints import Any, Handler, Json, Signature


class Question:
    """A request to the client that awaits its answer. Its logic is in the `questions` overlay."""

    request: "Context"
    key: str
    body: "Json"
    form: "Signature"  # what an elicitation's content must fit
    since: int
    settled: asyncio.Event
    outcome: "Any" = None  # the checked answer, or the error to raise
    on_answer: "Handler | None" = None  # set when no handler waits
    outbox: "Any" = None  # that it was sent on


class Context(Request):
    reported: "float | None" = None  # the progress that was last sent

    def __getattr__(self, name: str) -> "Any":
        """arguments, client_name, is_task, protocol_version, read_only.

        As properties they would slow every store on every request.
        """
        params = self.params
        if name == "arguments":
            return params.get(name) or {}
        if name == "is_task":
            return self.task is not None
        if name == "read_only":
            tool = self.server.catalogs["tools"].by_name.get(params.get("name", ""))
            return bool(tool and tool.read_only)
        return overlays.facts.fact(self, name)

    def can(self, capability: str) -> bool:
        """Whether the client offers "elicitation", "sampling" or "roots"."""
        return capability in overlays.facts.fact(self, "offers")

    async def progress(
        self, progress: float, total: "float | None" = None, message: "str | None" = None
    ) -> None:
        """Report progress, if the client asked for it. Only an increase is sent."""
        overlays.reports.progress(self, progress, total, message)
        await asyncio.sleep(0)  # lets it be sent before a busy handler adds more

    report_progress = progress

    async def log(self, level: str, data: "Any", logger: "str | None" = None) -> None:
        """Send a log message, if the client wants that level."""
        overlays.reports.log(self, level, data, logger)
        await asyncio.sleep(0)

    def debug(self, data: "Any") -> "Any":
        return self.log("debug", data)

    def info(self, data: "Any") -> "Any":
        return self.log("info", data)

    def warning(self, data: "Any") -> "Any":
        return self.log("warning", data)

    def error(self, data: "Any") -> "Any":
        return self.log("error", data)

    def elicit(
        self,
        message: str,
        *fields: "Argument",
        schema: "Json | None" = None,
        key: "str | None" = None,
    ) -> "Any":
        """Ask the user. Gives `action`, and checked `content` when that is "accept"."""
        return self._ask("elicit", key, message, schema or fields)

    def sample(
        self, prompt: "Any", max_tokens: int = 256, key: "str | None" = None, **params: "Any"
    ) -> "Any":
        """Ask the client's model. `prompt` is text or a list of MCP messages."""
        return self._ask("sample", key, prompt, max_tokens, params)

    def roots(self, key: "str | None" = None) -> "Any":
        """Ask for the client's list of roots."""
        return self._ask("roots", key)

    async def _ask(self, kind: str, *details: "Any") -> "Any":
        question = getattr(overlays.questions, kind)(self, *details)
        try:
            await asyncio.sleep(0)  # questions that are asked together go out together
            overlays.questions.deliver(self)
            await question.settled.wait()
        finally:
            if question in self.server.questions:
                self.server.questions.remove(question)
        if isinstance(question.outcome, Exception):
            raise question.outcome
        return question.outcome

    def ask_later(self, method: str, params: "Json", on_answer: "Handler") -> "str | None":
        """Send a request on the session's open stream and return its id, or None without one."""
        return overlays.questions.ask_later(self, method, params, on_answer)

    async def start_task(self) -> None:
        """In a tool with asks_first=True, turn the call into a task from here on."""
        overlays.task_starting.detach(self)

    async def close_sse_stream(self) -> None:
        """End the HTTP response. The client reconnects to collect the rest."""
        overlays.reports.interrupt(self)
        await asyncio.sleep(0)
