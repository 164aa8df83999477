"""Makes the parts and their tools from the config. Dropped afterwards, and so is the config."""

import asyncio
import sys

import chipmcp
from firmware import parts, supervisor, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Settings = dict[str, Any]


def install(server: chipmcp.Server, configs: "list[Settings]") -> "list[str]":
    for config in configs:
        part = system.parts[config["id"]] = parts.Part()
        for name, value in config["traits"].items():
            setattr(part, name, -(-value // parts.STEP_MS) if name.endswith("interval") else value)
        _add_tool(server, config["read"], part.read)
        if "output" in config:
            part.write = config["write"]
            part.apply()
            supervisor.cleanups.append((part.apply,))  # make_safe will have no config
            _add_tool(server, config["output"], part.set)
        elif part.interval:
            part.sample = parts.connect(config)
        else:
            parts.connect(config, part.update)
    supervisor.tasks.append(asyncio.create_task(parts.watch()))
    names = [config["id"] for config in configs]
    _release({config["type"] for config in configs})
    for config in configs:
        config.clear()
    return names


def _add_tool(server: chipmcp.Server, tool: "Settings", handler: "Any") -> None:
    arguments = [
        getattr(chipmcp, kind)(name, description, **options)
        for kind, name, description, options in tool["arguments"]
    ]
    server.tool(tool["description"], *arguments, **tool["options"])(handler)


def _release(types: "set[str]") -> None:
    """Of the set-up code, leave only what each type's `connect` returned."""
    for name in list(types) + ["_setup"]:
        module: "Any" = sys.modules.pop("firmware.parts." + name)
        module.connect = None
        delattr(parts, name)
    del parts.connect, parts.install
