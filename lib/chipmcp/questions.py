"""Questions to the client. The handler waits where it asked, so no code of its runs twice.

In a session a question is a request on a stream. Under 2026-07-28 it ends the request with
"input required" and a random handle. The client's retry brings the handle back, and takes over
the waiting handler. A handle cannot be forged, works once, and dies with its questions.
"""

import asyncio

from .arguments import Invalid
from .encoding import encode
from .errors import ToolError, over_limit
from .port import elapsed, print_exception, ticks_ms
from .sessions import new_key
from .stateless import lacking

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .context import Context
    from .hints import Any, Handler, Json
    from .peer import Peer
    from .request import Request
    from .server import Server


class Question:
    outcome: "Any" = None  # the checked answer, or the error to raise
    on_answer: "Handler | None" = None  # set when no handler waits
    sent = False

    def __init__(
        self, request: "Context", method: str, params: "Json", key: "str | None", check: "Any"
    ) -> None:
        capability = method.split("/")[0]
        if not request.can(capability):
            error = lacking(capability, {capability: {}})
            raise error if request.modern else ToolError(str(error))
        self.request = request
        self.body = {"method": method, "params": params}
        self.key = key if key and request.modern and not request.task else new_key()
        self.check = check
        self.since = ticks_ms()
        self.settled = asyncio.Event()

    def send(self, outbox: "Any") -> None:
        task, body = self.request.task, self.body
        if task:
            body = dict(body, params=task.tagged(body["params"]))
        outbox.put(b'{"jsonrpc":"2.0","id":"%s",%s' % (self.key.encode(), encode(body)[1:]))
        self.sent = True

    def read(self, answer: "Any") -> "Any":
        """The checked answer, or a ToolError that says what is wrong with it."""
        try:
            return self.check(answer)
        except Invalid as error:
            return ToolError(error.explain("answer"))
        except (AttributeError, KeyError, TypeError, ValueError):
            return ToolError("The client's answer to %s is malformed." % self.body["method"])


class Questions:
    def __init__(self, server: "Server") -> None:
        self.server = server
        self.open: "list[Question]" = []
        server.chores.append(self.expire)

    def of(self, request: "Request | None") -> "list[Question]":
        return [each for each in self.open if each.request is request and not each.on_answer]

    def bodies(self, request: "Request | None") -> "Json":
        return {question.key: question.body for question in self.of(request)}

    async def ask(self, request: "Context", *details: "Any") -> "Any":
        question = Question(request, *details)
        if question.key in self.bodies(request):
            raise ValueError("two questions have the key " + question.key)
        self.open.append(question)
        try:
            if request.modern:  # a named question may have been answered in advance
                self.supply(request, request.params.get("inputResponses"))
            await asyncio.sleep(0)  # questions that are asked together go out together
            self._deliver(request)
            await question.settled.wait()
        finally:
            self._settle(question, question.outcome)
        if isinstance(question.outcome, Exception):
            raise question.outcome
        return question.outcome

    def ask_later(
        self, request: "Context", method: str, params: "Json", on_answer: "Handler"
    ) -> "str | None":
        stream, limit = request.session_stream(), self.server.limits.calls
        if not (stream and stream.reader):
            return None
        question = Question(request, method, params, None, None)
        if sum(1 for each in self.open if each.on_answer) >= limit:
            raise over_limit("calls", limit)
        question.on_answer = on_answer
        question.send(stream)
        self.open.append(question)
        return question.key

    def _deliver(self, request: "Context") -> None:
        waiting = self.of(request)
        if not waiting:
            return
        if request.task:
            request.task.update("input_required")
        if not request.modern:
            outbox = request.route()
            for question in waiting:
                if outbox and not question.sent and (outbox.reader if request.task else True):
                    question.send(outbox)
                elif not (outbox or request.task):  # a task's also go out with tasks/result
                    text = "The client cannot be asked: it accepts no event stream."
                    self._settle(question, ToolError(text))
        elif request.outbox:
            request.state = state = new_key(16)
            asked = self.bodies(request)
            request.release(
                {"resultType": "input_required", "inputRequests": asked, "requestState": state}
            )

    def _settle(self, question: Question, outcome: "Any") -> None:
        if question in self.open:
            self.open.remove(question)
            question.outcome = outcome
            question.settled.set()
            task = question.request.task
            if task and not self.of(question.request):
                task.update("working")

    def supply(self, request: "Request | None", answers: "Any") -> None:
        """Take answers under 2026-07-28. A question with no good answer stays open."""
        for question in self.of(request) if type(answers) is dict else ():
            outcome = question.read(answers.pop(question.key, None))
            if not isinstance(outcome, Exception):
                self._settle(question, outcome)

    def resume(self, retry: "Request") -> "Any":
        """Hand a waiting handler over to the request that brings its answers."""
        state, answers = retry.need("requestState"), retry.params.get("inputResponses")
        if answers is not None and type(answers) is not dict:
            raise retry.invalid("inputResponses")
        for question in self.open:
            request = question.request
            if request.state == state and _identity(request) == _identity(retry):
                request.state, request.outbox = None, retry.open()
                request.peer, request.request_id = retry.peer, retry.request_id
                request.params = retry.params
                self.supply(request, retry.params.pop("inputResponses", None))
                self._deliver(request)
                return retry.outbox
        raise retry.invalid("requestState", "requestState is unknown, used or expired")

    def answer(self, peer: "Peer", response: "Json") -> None:
        """Take a response in a session."""
        for question in self.open:
            session = question.request.peer.session
            if question.sent and question.key == response.get("id"):
                if not (session and peer.session and session.key == peer.session.key):
                    return
                if question.on_answer:
                    self._settle(question, None)
                    try:
                        question.on_answer(response)
                    except Exception as error:
                        print_exception(error)
                elif "result" in response:
                    self._settle(question, question.read(response["result"]))
                else:
                    refusal = encode(response["error"]).decode()[:200]
                    self._settle(question, ToolError("The client refused: " + refusal))
                return

    def give_way(self) -> bool:
        """End the call whose client has kept it waiting longest, to make room for a new one."""
        for question in self.open:
            request = question.request
            if request in self.server.calls and not (request.task or question.on_answer):
                request.release(over_limit("calls", self.server.limits.calls))
                request.cancel()
                return True
        return False

    def expire(self, server: "Server") -> None:
        seconds = server.limits.question_seconds
        for question in [each for each in self.open if elapsed(each.since) > seconds * 1000]:
            self._settle(question, ToolError("The client gave no answer in %d s." % seconds))


def _identity(request: "Request") -> "tuple[Any, ...]":
    """What a retry must share with the request that it continues."""
    get = request.params.get
    return request.method, get("name"), get("uri"), get("arguments") or {}, request.peer.read_only
