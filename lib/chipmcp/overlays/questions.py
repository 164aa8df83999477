"""Questions to the client. The handler waits where it asked, so no code of its runs twice.

In a session a question is a request on a stream. Under 2026-07-28 it ends the request with
"input required" and a random handle. The client's retry brings the handle back, and takes over
the waiting handler. A handle cannot be forged, works once, and dies with its questions.
"""

import asyncio

from .. import overlays
from ..arguments import members
from ..calls import outbox_of, release, shed
from ..codec import encode
from ..context import Question
from ..errors import Invalid, ToolError
from ..outbox import notification
from ..port import elapsed, print_exception, ticks_ms
from ..request import OPENING
from ..sessions import new_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..hints import Any, Handler, Json, Signature
    from ..request import Peer, Request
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
    server.questions.append(question)
    server.remind("questions", server.limits.question_seconds)
    if request.modern:  # a named question may have been answered in advance
        supply(request, request.params.get("inputResponses"))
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


def _waiting(request: "Request") -> "list[Question]":
    return [
        each for each in request.server.questions if each.request is request and not each.on_answer
    ]


def bodies(request: "Request") -> "Json":
    return {question.key: question.body for question in _waiting(request)}


def deliver(request: "Request") -> None:
    if not _waiting(request):
        return
    if request.task:
        overlays.tasks.update(request.server, request.task, "input_required")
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
        for question in _waiting(request):
            if not question.outbox:
                _send(question, outbox)
    elif not request.task:  # a task's questions can still go out with tasks/result
        for question in _waiting(request):
            _settle(question, ToolError("The client cannot be asked: it accepts no event stream."))


def send(request: "Request", outbox: "Any", sent: "list[str]") -> None:
    """Send a task's questions with tasks/result, unless an open stream has carried them."""
    for question in _waiting(request):
        if question.key not in sent and not getattr(question.outbox, "reader", None):
            sent.append(question.key)
            _send(question, outbox)


def _send(question: Question, outbox: "Any") -> None:
    body = dict(
        question.body, params=overlays.reports.tagged(question.request, question.body["params"])
    )
    outbox.put(b"".join((OPENING, encode(question.key), b",", encode(body)[1:])))
    question.outbox = outbox


def _read(question: Question, answer: "Any") -> "Any":
    """The checked answer, or a ToolError that says what is wrong with it."""
    method = question.body["method"]
    get = answer.get if type(answer) is dict else {}.get
    if method == "roots/list" and type(get("roots")) is list:
        return answer["roots"]
    if method == "sampling/createMessage" and type(get("content")) in (dict, list):
        return answer
    if method == "elicitation/create":
        action, content = get("action"), get("content") or {}
        if action in ("decline", "cancel"):
            return {"action": action}
        if action == "accept" and type(content) is dict:
            try:
                return {"action": action, "content": members(question.form, content)}
            except Invalid as error:
                return ToolError(overlays.failures.describe(error, "answer"))
    return ToolError("The client's answer to %s is malformed." % method)


def _settle(question: Question, outcome: "Any") -> None:
    request = question.request
    request.server.questions.remove(question)
    question.outcome = outcome
    question.settled.set()
    if not _waiting(request):
        request.state = None
        if request.task:
            overlays.tasks.update(request.server, request.task, "working")


def supply(request: "Request", answers: "Any") -> None:
    """Take answers under 2026-07-28. A question with no good answer stays open."""
    for question in _waiting(request) if type(answers) is dict else ():
        outcome = _read(question, answers.pop(question.key, None))
        if not isinstance(outcome, Exception):
            _settle(question, outcome)


def resume(retry: "Request") -> "Any":
    """Hand a waiting handler over to the request that brings its answers. Return its outbox."""
    state, answers = retry.need("requestState"), retry.params.pop("inputResponses", None)
    if answers is not None and type(answers) is not dict:
        raise overlays.failures.invalid_param(retry, "inputResponses")
    for question in retry.server.questions:
        request = question.request
        if request.state == state and _identity(request) == _identity(retry):
            request.state, request.outbox = None, outbox_of(retry)
            request.peer, request.request_id = retry.peer, retry.request_id
            request.params, request.reported = retry.params, None
            supply(request, answers)
            deliver(request)
            return retry.outbox
    raise overlays.failures.invalid_param(retry, "requestState", "Unknown, used or expired state")


def _identity(request: "Request") -> "tuple[Any, ...]":
    """What a retry must share with the request that it continues."""
    get = request.params.get
    return request.method, get("name"), get("uri"), get("arguments") or {}, request.peer.read_only


def answer(server: "Server", peer: "Peer", response: "Json") -> None:
    """Take a response in a session."""
    for question in list(server.questions):
        session = question.request.peer.session
        ours = question.outbox and session and peer.session and session.key == peer.session.key
        if not ours or question.key != response.get("id"):
            continue
        if question.on_answer:
            _settle(question, None)
            try:
                question.on_answer(response)
            except Exception as error:
                print_exception(error)
        elif "result" in response:
            _settle(question, _read(question, response["result"]))
        else:
            _settle(
                question,
                ToolError("The client refused: " + encode(response["error"]).decode()[:200]),
            )


def withdraw(question: Question) -> None:
    """Let the client take down a dialog whose answer would no longer count."""
    if question.outbox and not getattr(question.outbox, "ended", False):
        question.outbox.put(notification("cancelled", {"requestId": question.key}))


def expire(server: "Server") -> "list[int]":
    seconds = server.limits.question_seconds
    for question in [each for each in server.questions if elapsed(each.since) >= seconds * 1000]:
        withdraw(question)
        _settle(question, ToolError("The client gave no answer in %d s." % seconds))
    return [seconds - elapsed(each.since) // 1000 for each in server.questions]
