"""Declares what every device offers.

Dropped after start-up, with its strings. A handler defined here would keep it all alive, so each
is named by its package, its module and its function.
"""

import firmware
from chipmcp import Server, Str
from firmware import STATUS_URI, action_log

_JSON = "application/json"


def add_status(server: Server, builtin_tools: bool) -> None:
    server.tool(
        "Get the device's settings and any faults. Call it before a relative change.",
        name="self.get_device_status",
        title="Device status",
        read_only=True,
        idempotent=True,
        context=True,
        task=True,
    )((firmware, "status", "tool"))
    if builtin_tools:
        server.tool(
            "Tell subscribers to read device://status again.",
            name="self.resource.touch_status",
            title="Announce status",
            destructive=False,
            idempotent=True,
        )((firmware, "status", "notify"))
    server.resource(STATUS_URI, "The current settings.", name="device.status", mime_type=_JSON)(
        (firmware, "status", "read")
    )
    parts = ("screen", "audio", "all") if builtin_tools else ("all",)
    server.prompt(
        "Ask for a summary of the device's state.",
        Str("device", "Which part", choices=parts, default="all"),
        name="status.summary",
    )((firmware, "status", "prompt"))


def add_questions(server: Server) -> None:
    for name, title, description in (
        ("roots_list", "Client roots", "Ask the client for its roots."),
        ("sampling_create", "Sampling", "Ask the client's model for a test greeting."),
        ("elicitation_request", "Elicitation", "Ask the user a test question."),
    ):
        server.tool(
            description, name="self.server." + name, title=title, read_only=True, context=True
        )((firmware, "sample_questions", name))


def add_system(server: Server, sensors: "list[str]") -> None:
    server.resource(
        "device://system",
        "Chip, versions, uptime, memory and network.",
        name="device.system",
        mime_type=_JSON,
    )((firmware, "sensors", "report"))
    server.resource(
        "device://sensors/{id}",
        "A sensor's reading.",
        Str("id", complete=tuple(sensors)),
        name="device.sensor",
        mime_type=_JSON,
    )((firmware, "sensors", "read"))


def add_log(server: Server) -> None:
    server.observers += (action_log.on_call,)
    description = "The latest actions, oldest first: when, which client, what and the result."
    read = (firmware, "log_reader", "read")
    server.resource(action_log.URI, description, name="device.log", mime_type=_JSON)(read)
