"""The client's answers: each is checked, and wakes the handler that asked."""

from .. import overlays
from ..arguments import members
from ..calls import outbox_of
from ..codec import encode
from ..context import Question
from ..errors import Invalid, ToolError
from ..port import print_exception

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Json
    from ..request import Peer, Request
    from ..server import Server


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


def settle(question: Question, outcome: "Any") -> None:
    request = question.request
    question.outcome = outcome  # first: if memory runs out here, the question can still expire
    request.server.questions.remove(question)
    question.settled.set()
    if not overlays.questions.waiting(request):
        request.state = None
        if request.task:
            overlays.task_status.update(request.server, request.task, "working")


def supply(request: "Request", answers: "Any") -> None:
    """Take answers under 2026-07-28. A question with no good answer stays open."""
    for question in overlays.questions.waiting(request) if type(answers) is dict else ():
        outcome = _read(question, answers.pop(question.key, None))
        if not isinstance(outcome, Exception):
            settle(question, outcome)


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
            overlays.questions.deliver(request)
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
            settle(question, None)
            try:
                question.on_answer(response)
            except Exception as error:
                print_exception(error)
        elif "result" in response:
            settle(question, _read(question, response["result"]))
        else:
            reason = encode(response["error"]).decode()[:200]
            settle(question, ToolError("The client refused: " + reason))
