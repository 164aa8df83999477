"""Questions to the client. The handler waits where it asked, so no code of its runs twice.

In a session a question is a request on a stream. Under 2026-07-28 it ends the request with
"input required" and a random handle. The client's retry brings the handle back, and takes over
the waiting handler. A handle cannot be forged, works once, and dies with its questions.
"""

import asyncio

from .. import overlays
from ..calls import release, shed
from ..codec import encode
from ..context import Question
from ..errors import ToolError
from ..outbox import notification
from ..port import elapsed, ticks_ms
from ..request import OPENING
from ..sessions import new_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..hints import Any, Handler, Json, Signature
    from ..request import Request
    from ..server import Server


def elicit(request: "Context", key: "str | None", message: str, form: "Signature") -> Question:
    params = {"message": message, "requestedSchema": overlays.schemas.of_signature(form)}
    return _open(request, key, "elicitation/create", params, form)


def sample(
    request: "Context", key: "str | None", prompt: "Any", limit: int, params: "Json"
) -> Question:
    if isinstance(prompt, str):
        prompt = [{"role": "user", "content": {"type": "text", "text": prompt}}]
    return _open(
        request, key, "sampling/createMessage", dict(params, messages=prompt, maxTokens=limit)
    )


def roots(request: "Context", key: "str | None") -> Question:
    return _open(request, key, "roots/list", {})


def _open(
    request: "Context", key: "str | None", method: str, params: "Json", form: "Signature" = ()
) -> Question:
    server, capability = request.server, method.split("/")[0]
    if not request.can(capability):
        error = overlays.failures.lacking(capability, {capability: {}})
        raise error if request.modern else ToolError(str(error))
    if request.modern and request.method not in ("tools/call", "prompts/get", "resources/read"):
        raise ToolError("Revision 2026-07-28 allows no question during " + request.method)
    if key in bodies(request):
        raise ValueError("two questions have the key %s" % key)
    question = Question()
    question.request, question.form = request, form
    question.key = key if key and request.modern and not request.task else new_key()
    question.body = {"method": method, "params": params}
    question.since, question.settled = ticks_ms(), asyncio.Event()
    server.remind("questions", server.limits.question_seconds)
    server.questions.append(question)
    if request.modern and "inputResponses" in request.params:  # it may be answered in advance
        overlays.answers.supply(request, request.params["inputResponses"])
    return question


def ask_later(
    request: "Context", method: str, params: "Json", on_answer: "Handler"
) -> "str | None":
    stream, server = overlays.reports.session_stream(request), request.server
    if not (stream and stream.reader):
        return None
    unattended = [each for each in server.questions if each.on_answer]
    if len(unattended) >= server.limits.calls:
        server.questions.remove(unattended[0])
    question = _open(request, None, method, params)
    question.on_answer = on_answer
    _send(question, stream)
    return question.key


def waiting(request: "Request") -> "list[Question]":
    return [
        each for each in request.server.questions if each.request is request and not each.on_answer
    ]


def bodies(request: "Request") -> "Json":
    return {question.key: question.body for question in waiting(request)}


def deliver(request: "Request") -> None:
    if not waiting(request):
        return
    if request.task:
        overlays.task_status.update(request.server, request.task, "input_required")
    if request.modern:
        if request.outbox:
            shed(request)
            request.state = state = new_key(16)
            asked = bodies(request)
            release(
                request,
                {"resultType": "input_required", "inputRequests": asked, "requestState": state},
            )
        return
    outbox = overlays.reports.route(request)
    if outbox and (outbox.reader if request.task else True):
        for question in waiting(request):
            if not question.outbox:
                _send(question, outbox)
    elif not request.task:  # a task's questions can still go out with tasks/result
        error = ToolError("The client cannot be asked: it accepts no event stream.")
        for question in waiting(request):
            overlays.answers.settle(question, error)


def send(request: "Request", outbox: "Any", sent: "list[str]") -> None:
    """Send a task's questions with tasks/result, unless an open stream has carried them."""
    for question in waiting(request):
        if question.key not in sent and not getattr(question.outbox, "reader", None):
            sent.append(question.key)
            _send(question, outbox)


def _send(question: Question, outbox: "Any") -> None:
    body = dict(
        question.body, params=overlays.reports.tagged(question.request, question.body["params"])
    )
    outbox.put(b"".join((OPENING, encode(question.key), b",", encode(body)[1:])))
    question.outbox = outbox


def withdraw(question: Question) -> None:
    """Let the client take down a dialog whose answer would no longer count."""
    if question.outbox and not getattr(question.outbox, "ended", False):
        question.outbox.put(notification("cancelled", {"requestId": question.key}))


def expire(server: "Server") -> "list[int]":
    seconds = server.limits.question_seconds
    for question in [each for each in server.questions if elapsed(each.since) >= seconds * 1000]:
        withdraw(question)
        overlays.answers.settle(question, ToolError("The client gave no answer in %d s." % seconds))
    return [seconds - elapsed(each.since) // 1000 for each in server.questions]
