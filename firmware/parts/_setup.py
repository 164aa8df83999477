"""Makes the parts and their tools from the config. Dropped afterwards, and so is the config."""

import asyncio
import json
import sys

import chipmcp
from firmware import parts, supervisor, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Settings = dict[str, Any]


def install(server: chipmcp.Server, configs: "list[Settings]") -> "list[str]":
    names = [config["id"] for config in configs]
    types = {config["type"] for config in configs}
    for config in configs:
        _add_part(server, config)
        config.clear()
    supervisor.tasks.append(asyncio.create_task(parts.watch()))
    _release(types)
    return names


def _add_part(server: chipmcp.Server, config: "Settings") -> None:
    part = parts.Part()
    for name, value in json.loads(config["traits"]).items():
        setattr(part, name, -(-value // parts.STEP_MS) if name.endswith("interval") else value)
    system.parts[part.id] = part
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


def _add_tool(server: chipmcp.Server, tool: str, handler: "Any") -> None:
    description, arguments, options = json.loads(tool)
    arguments = [getattr(chipmcp, kind)(name, text, **rest) for kind, name, text, rest in arguments]
    server.tool(description, *arguments, **options)(handler)


def _release(types: "set[str]") -> None:
    """Of the set-up code, leave only what each type's `connect` returned."""
    for name in list(types) + ["_setup"]:
        module: "Any" = sys.modules.pop("firmware.parts." + name)
        module.connect = None
        delattr(parts, name)
    del parts.connect, parts.install
