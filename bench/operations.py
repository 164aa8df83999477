"""What is measured. Each operation takes a caller and returns a step, which checks its replies."""

import json
from collections.abc import Callable
from typing import Any

from bench.callers import Caller

Step = Callable[[], None]
Operation = Callable[[Caller], Step]


def expect(reply: Any, text: str) -> None:
    assert text in json.dumps(reply), f"expected {text} in {str(reply)[:300]}"


def request(method: str, expected: str, /, **params: Any) -> Operation:
    return lambda caller: lambda: expect(caller.ask(method, **params), expected)


def call(tool: str, expected: str = "taken", /, **arguments: Any) -> Operation:
    return request("tools/call", expected, name=tool, arguments=arguments)


def set_level(caller: Caller) -> Step:
    """Ids and lengths vary, as they would."""

    def step() -> None:
        level = caller.serial * 37 % 101
        call("set_level", f'"level={level}"', level=level)(caller)()

    return step


def task(caller: Caller) -> Step:
    modern = caller.dialect.era == "modern"
    offer = {"extensions": {"io.modelcontextprotocol/tasks": {}}}
    meta = {"_meta": {"io.modelcontextprotocol/clientCapabilities": offer}} if modern else {}

    def step() -> None:
        wish = meta or {"task": {}}
        begun = caller.ask("tools/call", name="later", arguments={"level": 5}, **wish)["result"]
        key = begun.get("task", begun)["taskId"]
        ended = caller.ask("tasks/get" if modern else "tasks/result", taskId=key, **meta)
        while ended["result"].get("status") == "working":
            ended = caller.ask("tasks/get", taskId=key, **meta)
        expect(ended, "level=5")

    return step


def notify(caller: Caller) -> Step:
    streams, announce = caller.streams(), call("relist", "announced")(caller)

    def step() -> None:
        caller.notices.clear()
        announce()
        for stream in streams:
            expect(next(stream), "tools/list_changed")

    return step


list_tools = request("tools/list", "set_level")
PROMPT = {"type": "ref/prompt", "name": "describe"}
OPERATIONS: dict[str, Operation] = {
    "Call, integer": set_level,
    "Call, float": call("float", value=0.5),
    "Call, string": call("string", value="Hello there"),
    "Call, boolean": call("boolean", value=True),
    "Call, array": call("array", value=[180, 50, 80]),
    "Call, object": call("object", value={"red": 10, "green": 20, "blue": 30}),
    "Call, raw schema": call("raw", "level=5", level=5),
    "Call, structured result": call("state", "structuredContent"),
    "Call, async": call("later", "level=5", level=5),
    "List tools": list_tools,
    "Read a resource": request("resources/read", "a short note", uri="bench://note"),
    "Read a template": request("resources/read", "room hall", uri="bench://rooms/hall"),
    "Get a prompt": request("prompts/get", "the hall", name="describe", arguments={"room": "hall"}),
    "Complete": request(
        "completion/complete", "study", ref=PROMPT, argument={"name": "room", "value": "s"}
    ),
    "Task, start to result": task,
    "Error, bad argument": call("set_level", "isError", level=101),
    "Error, unknown tool": call("none", "-32602"),
    "Error, unknown method": request("no/such", "-32601"),
    "Call that notifies": notify,  # last, since its streams stay open
}
