"""The protocol's revisions. No code outside this folder asks which one a request speaks.

`sessions` has those from 2024-11-05 to 2025-11-25, and `stateless` has 2026-07-28. Both have the
same functions, and a feature calls the right one as `revisions.of(request).ask(...)`.
`session_tasks` and `stateless_tasks` are such a pair too.
"""

from .. import revisions
from ..base.memory import pager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.request import Peer, Request
    from ..core.session import Session
    from ..features.task_life import Task
    from ..hints import Json
    from . import clients, handshake, mirroring, session_tasks, sessions, stateless, stateless_tasks

__getattr__ = pager(__name__)

STATELESS = "2026-07-28"
# None stands for a client that names no revision, and is answered as the first.
WITH_SESSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", None)

PREFIX = "io.modelcontextprotocol/"
PROTOCOL_VERSION = PREFIX + "protocolVersion"
CAPABILITIES = PREFIX + "clientCapabilities"


def recognise(request: "Request") -> bool:
    """Note a request's revision, or refuse it. True if it takes up a call that is waiting."""
    params = request.params
    if "_meta" not in params and request.peer.version in WITH_SESSIONS:
        return False
    if type(params.get("_meta")) is not dict:
        params["_meta"] = {}
    if PROTOCOL_VERSION not in params["_meta"] and request.peer.version in WITH_SESSIONS:
        return False
    return revisions.stateless.admit(request)


def of(request: "Request"):  # noqa: ANN201 - one of two modules
    return revisions.stateless if request.revision else revisions.sessions


def tasks_of(request: "Request | Task"):  # noqa: ANN201 - one of two modules
    return revisions.stateless_tasks if request.revision else revisions.session_tasks


def session_of(request: "Request") -> "Session | None":
    """A channel has a session for all of its requests, but a stateless request is in none."""
    return None if request.revision else request.peer.session


def client_name(request: "Request") -> object:
    """As the client gave it, so unchecked. `clients.of` has more, but may have to be paged in."""
    if not request.revision:
        return request.peer.session and request.peer.session.client_name
    info = request.meta(PREFIX + "clientInfo")
    return type(info) is dict and info.get("name")


def version_of(peer: "Peer", revision: "str | None" = None) -> str:
    session = peer.session
    return revision or (session and session.version) or peer.version or WITH_SESSIONS[0]


def about_task(task: "Task") -> "Json":
    return {PREFIX + "related-task": {"taskId": task.key}}


def tagged(request: "Request", params: "Json") -> "Json":
    """What is sent on behalf of a task names it."""
    return dict(params, _meta=about_task(request.task)) if request.task else params


def mentions_tasks(request: "Request") -> bool:
    if request.revision:
        return "extensions" in request.meta(CAPABILITIES)
    return "task" in request.params and "tasks" in request.server.features


def allow_caching(request: "Request", milliseconds: int) -> None:
    if request.revision:
        request.stamp += b'"ttlMs":%d,"cacheScope":"private",' % milliseconds


def has_sessions(version: "str | None") -> bool:
    """Whether a client that names this revision has sessions, and with them GET and batches."""
    return version != STATELESS


def takes_empty_events(peer: "Peer") -> bool:
    """Older clients read an event with no data as a broken message, so they cannot be primed."""
    return version_of(peer) >= WITH_SESSIONS[0]
