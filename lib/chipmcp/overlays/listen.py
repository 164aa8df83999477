"""subscriptions/listen: 2026-07-28's stream of notifications."""

from .. import overlays
from ..calls import outbox_of
from ..outbox import notification
from ..sessions import Session, listening
from ..stateless import PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Json
    from ..request import Request


def _listen(request: "Request") -> "Any":
    server, wanted = request.server, request.need("notifications", dict)
    listener = Session()
    listener.meta = {PREFIX + "subscriptionId": request.request_id}
    listener.lists = [
        kind
        for kind in Session.lists
        if kind in server.catalogs and wanted.get(kind + "ListChanged") is True
    ]
    agreed: "Json" = {kind + "ListChanged": True for kind in listener.lists}
    for key, feature in ("resourceSubscriptions", "resources"), ("taskIds", "tasks"):
        topics = wanted.get(key)
        if topics is not None and feature in server.features:
            if type(topics) is not list or any(type(topic) is not str for topic in topics):
                raise overlays.failures.invalid_param(request, "notifications." + key)
            subscribe = getattr(overlays, feature).subscribe
            agreed[key] = [topic for topic in topics if subscribe(request, listener, topic)]
    listener.stream = outbox_of(request)
    details = {"_meta": listener.meta, "notifications": agreed}
    return listening(server, listener, notification("subscriptions/acknowledged", details))


METHODS = ({}, {"subscriptions/listen": _listen})
