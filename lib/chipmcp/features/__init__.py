"""What a server offers: tools, resources, prompts, completion, tasks, questions, subscriptions.

The method `resources/read` is in the `METHODS` of the module `resources`, and so on.
"""

from .. import features, revisions
from ..base.memory import pager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.request import Request
    from ..hints import Handler
    from . import (
        answers,
        compaction,
        completion,
        contents,
        custom_methods,
        listings,
        logging,
        prompts,
        questions,
        registration,
        relief,
        resources,
        results,
        shelf,
        subscriptions,
        switching,
        task_life,
        tasks,
        uri_template,
    )

__getattr__ = pager(__name__)


def find_method(request: "Request") -> "Handler":
    method = request.method
    family, methods = method.partition("/")[0], {}
    if family in ("initialize", "server", "ping"):
        methods = revisions.handshake.METHODS
    elif family in request.server.features:
        methods = getattr(features, family).METHODS
    if method not in methods or method in revisions.of(request).LACKS:
        raise revisions.of(request).unknown_method(request)
    return methods[method]
