"""Makes the parts and their tools from the config. Dropped afterwards, and so is the config."""

import asyncio
import sys

import chipmcp
import firmware.parts
from firmware import supervisor
from firmware.parts import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Settings = dict[str, Any]


def install(server: chipmcp.Server, configs: "list[Settings]") -> "list[str]":
    for config in configs:
        part = _output(server, config) if "output" in config else _input(config)
        core.parts[part.id] = part
        tool, read = config["read"], part.read
        server.tool(
            tool["description"], name=part.id + "_read", title=tool["title"], read_only=True
        )(read)
        server.resource("device://sensors/" + part.id, tool["title"], name=part.id)(read)
    supervisor.tasks.append(asyncio.create_task(core.watch(server)))
    ids = [config["id"] for config in configs]
    _forget({config["type"] for config in configs})
    configs.clear()
    return ids


def _new(kind: "Any", config: "Settings") -> "Any":
    part = kind(config["id"])
    for name, value in config["traits"].items():
        setattr(part, name, -(-value // core.STEP_MS) if name.endswith("interval") else value)
    return part


def _input(config: "Settings") -> core.Part:
    part = _new(core.Part, config)
    if part.interval:
        part.sample = firmware.parts.connect(config)
    else:
        firmware.parts.connect(config, part.update)
    return part


def _output(server: chipmcp.Server, config: "Settings") -> core.Part:
    from firmware.parts.core.output import Output

    part = _new(Output, config)
    part.write = config["write"]
    part.off()
    supervisor.cleanups.append((Output.off, part))  # in place of make_safe, which needs the config
    tool = config["output"]
    arguments = [
        getattr(chipmcp, kind)(name, description, **options)
        for kind, name, description, options in tool["arguments"]
    ]
    server.tool(
        tool["description"], *arguments, name=part.id + "_set", context=True, **tool["options"]
    )(part.set)
    return part


def _forget(types: "set[str]") -> None:
    """Leave only what the types' `connect` returned."""
    for name in types:
        delattr(sys.modules.pop("firmware.parts." + name), "connect")
        delattr(firmware.parts, name)
    del sys.modules[__name__]
    delattr(core, "setup")
    del firmware.parts.connect, firmware.parts.install
