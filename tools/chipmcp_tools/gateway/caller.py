"""Whoever a request is made for: what they can be asked, and where its news goes."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from mcp.shared.dispatcher import ProgressFnT

Json = dict[str, Any]
Send = Callable[["Caller", Json], Awaitable[Json]]

TASKS = "io.modelcontextprotocol/tasks"  # the extension
RELATED_TASK = "io.modelcontextprotocol/related-task"
CAPABILITY_FOR = {
    "elicitation/create": "elicitation",
    "sampling/createMessage": "sampling",
    "roots/list": "roots",
}


@dataclass(eq=False)
class Caller:
    name: str = "chipmcp"
    identity: object = None  # equal for all requests of one client
    capabilities: Json = field(default_factory=dict)
    ask: Callable[[Json], Awaitable[Json]] | None = None  # takes {"method": ..., "params": ...}
    progress: ProgressFnT | None = None
    log: Callable[[Json], Awaitable[None]] | None = None
    log_level: str | None = None


def as_json(model: Any) -> Json:
    """One of the SDK's models, as it is on the wire."""
    return model.model_dump(by_alias=True, mode="json", exclude_none=True)
