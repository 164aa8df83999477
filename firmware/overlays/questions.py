"""The self.server.* tools, each of which puts one question to the client.

None waits here, since each waiting call would keep a copy of this module.
"""

import json

from chipmcp import ToolError
from firmware import overlays, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _ask_on_stream(ctx: "Any", method: str, params: "dict[str, Any]") -> "Any":
    """Return the request's id, or None when the session has no stream open."""
    capability = method.split("/")[0]
    if not ctx.can(capability):
        raise ToolError("This client does not offer the %s capability." % capability)
    return ctx.ask_later(method, params, overlays.forward("questions", "on_answer"))


def on_answer(response: "dict[str, Any]") -> None:
    say("the client answered: " + json.dumps(response)[:200])


def roots_list(ctx: "Any") -> "Any":
    sent = _ask_on_stream(ctx, "roots/list", {})
    return overlays.keyed("roots", ctx.roots()) if sent is None else sent


def sampling_create(ctx: "Any") -> "Any":
    messages = [{"role": "user", "content": {"type": "text", "text": "Say hello to this device."}}]
    sent = _ask_on_stream(ctx, "sampling/createMessage", {"messages": messages, "maxTokens": 64})
    return ctx.sample(messages, 64) if sent is None else sent


def elicitation_request(ctx: "Any") -> "Any":
    message = "Can you see this question from the device?"
    schema = {"type": "object", "properties": {"confirm": {"type": "boolean"}}}
    sent = _ask_on_stream(
        ctx, "elicitation/create", {"message": message, "requestedSchema": schema}
    )
    return ctx.elicit(message, schema=schema) if sent is None else sent
