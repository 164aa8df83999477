"""When memory is tight, the server lets go of what absent clients have left behind."""

from .. import heap
from ..calls import cancel
from ..codec import encode
from ..port import elapsed
from ..request import OPENING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..request import Request
    from ..server import Server
    from ..sessions import Session

_ENDED = b',"error":{"code":-32603,"message":"Ended to make room (the limit on calls)."}}'


async def relieve(server: "Server") -> None:
    """A task of its own, so that it does not add to the memory of a request under way."""
    server.jobs.pop("relief", None)
    for task in [task for task in server.tasks if task.collected and not task.request][:-1]:
        server.tasks.remove(task)
    while len(server.questions) > 2 - heap.critical:
        if not end_unanswered(server, server.questions[-1].request):
            break
    for question in [each for each in server.questions if each.on_answer][:-1]:
        server.questions.remove(question)
    for session in forget_idle(server, 2):
        session.resumable = session.resumable[-1:]
        while session.stream and len(session.stream.events) > 5 and session.stream.shrink():
            pass


def end_unanswered(server: "Server", spared: "Request | None" = None) -> bool:
    """End a call that only waits: for a task with no one reading, or longest for an answer."""
    for request in server.calls:
        if request.method == "tasks/result" and not getattr(request.outbox, "reader", True):
            cancel(request)
            return True
    for question in server.questions:
        request = question.request
        if request in server.calls and not (
            request is spared or request.task or question.on_answer
        ):
            outbox, request.outbox = request.outbox, None
            if outbox:  # written out, since building an error would load more overlays
                outbox.finish(OPENING + encode(request.request_id) + _ENDED)
            cancel(request)
            return True
    return False


def forget_idle(server: "Server", kept: int, spared: "Session | None" = None) -> "list[Session]":
    """Forget the stalest sessions with no open stream, until `kept` are left. Return those."""
    idle = [each for each in server.sessions.values() if not (each is spared or each.in_use())]
    idle.sort(key=lambda each: (bool(each.topics), -elapsed(each.since)))
    while len(idle) > kept:
        del server.sessions[idle.pop(0).key]
    return idle
