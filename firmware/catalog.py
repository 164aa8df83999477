"""Declares what every device offers.

Dropped after start-up, with its strings. A handler defined here would keep it all alive.
"""

from chipmcp import Server, Str
from firmware import STATUS_URI, action_log, questions, system
from firmware.status import Status

JSON = "application/json"


def add_status(server: Server, status: Status, builtin_tools: bool) -> None:
    server.tool(
        "Get the device's settings and any faults. Call it before a relative change.",
        name="self.get_device_status",
        title="Device status",
        read_only=True,
        idempotent=True,
        context=True,
        task=True,
    )(status.tool)
    server.tool(
        "Tell subscribers to read device://status again.",
        name="self.resource.touch_status",
        title="Announce status",
        destructive=False,
        idempotent=True,
    )(status.touch)
    server.resource(STATUS_URI, "The current settings.", name="device.status", mime_type=JSON)(
        status.resource
    )
    parts = ("screen", "audio", "all") if builtin_tools else ("all",)
    server.prompt(
        "Ask for a summary of the device's state.",
        Str("device", "Which part", choices=parts, default="all"),
        name="status.summary",
    )(status.prompt)


def add_questions(server: Server) -> None:
    for handler, title, description in (
        (questions.roots_list, "Client roots", "Ask the client for its roots."),
        (questions.sampling_create, "Sampling", "Ask the client's model for a test greeting."),
        (questions.elicitation_request, "Elicitation", "Ask the user a test question."),
    ):
        name = "self.server." + handler.__name__
        server.tool(description, name=name, title=title, read_only=True, context=True)(handler)


def add_system(server: Server, sensors: "list[str]") -> None:
    server.resource(
        "device://system",
        "Chip, versions, uptime, memory and network.",
        name="device.system",
        mime_type=JSON,
    )(system.report)
    server.resource(
        "device://sensors/{id}",
        "A sensor's reading.",
        Str("id", complete=tuple(sensors)),
        name="device.sensor",
        mime_type=JSON,
    )(system.read_sensor)


def add_log(server: Server, as_tool: bool) -> None:
    description = "The latest actions, oldest first: when, which client, what and the result."
    server.resource(action_log.URI, description, name="device.log", mime_type=JSON)(action_log.read)
    if as_tool:
        server.tool(
            description, name="self.get_log", title="Action log", read_only=True, idempotent=True
        )(action_log.read)
