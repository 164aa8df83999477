"""Steps for the built-in tools and for tasks. No other tool is ever called."""

import json
import re

from chipmcp_tools.client import (
    Json,
    expect,
    require,
    text_of,
)
from chipmcp_tools.e2e.device import (
    GET_STATUS,
    SETTERS,
    STATUS,
    TOUCH,
    Device,
    error_data_of,
    neighbour,
)
from chipmcp_tools.e2e.stream_steps import QUESTIONS
from chipmcp_tools.e2e.verdicts import Flawed, expect_among
from chipmcp_tools.gateway.names import portable

TONE = "self.audio_speaker.play_tone"


def status(device: Device) -> None:
    settings = device.settings()
    result = device.bare.call(GET_STATUS)
    require(not result.get("isError"), f"{GET_STATUS} failed: {text_of(result)}")
    report = json.loads(text_of(result))
    expect("structuredContent", result.get("structuredContent"), report)
    if settings or "audio" in report:
        expect_among(STATUS, settings, "volume", "brightness", "theme", "rgb")
        shown = report["audio"] | report["screen"]
        for key in ("volume", "brightness", "theme"):
            expect(f"the tool's {key}", shown[key], settings[key])
    device.found = settings
    require("safe_mode" not in report, f"the board is in safe mode: {report.get('safe_mode')}")


def listing(device: Device) -> str:
    tools = _tools(device)
    ours = [GET_STATUS]
    if device.found:
        ours.append(TOUCH)
        ours += [tool for tool, _ in (*SETTERS.values(), *QUESTIONS.values())]
    expect_among("tools/list", tools, *map(portable, ours))
    with device.bare.another("/mcp") as client:
        for name in (tool["name"] for tool in client.listing("tools/list", "tools")):
            require(re.fullmatch(r"[\w-]{1,64}", name), f"/mcp lists the name {name}")
    for name in ours:
        tool = tools[portable(name)]
        expect(f"the schema type of {name}", tool["inputSchema"]["type"], "object")
        if not (tool.get("title") and tool.get("description") and tool.get("annotations")):
            raise Flawed(f"{name} lacks a title, a description or hints")
    return f"{len(tools)} listed; only built-in ones are called"


def volume(device: Device) -> None:
    _set(device, "volume", neighbour(device.changeable()["volume"]))
    if portable(TONE) in _tools(device):
        device.bare.text(TONE, milliseconds=20)


def brightness(device: Device) -> None:
    _set(device, "brightness", neighbour(device.changeable()["brightness"]))


def theme(device: Device) -> None:
    _set(device, "theme", "dark" if device.changeable()["theme"] == "light" else "light")


def hsv(device: Device) -> None:
    _set(device, "hsv", [180, 50, 80], rgb=_rgb(102, 204, 204))
    _set(device, "hsv", [0, None], rgb=_rgb(204, 102, 102))


def rgb(device: Device) -> None:
    _set(device, "rgb", _rgb(10, 20, 30))
    _set(device, "rgb", {"green": 40}, rgb=_rgb(10, 40, 30))


def bad_arguments(device: Device) -> None:
    device.changeable()
    before = device.settings()
    # If a broken board obeys, it only goes quiet and dark.
    for setting, value in (("volume", -1), ("brightness", "dim"), ("theme", "sepia")):
        tool, argument = SETTERS[setting]
        result = device.bare.result("tools/call", name=tool, arguments={argument: value})
        require(result.get("isError"), f"{argument}={value} was not refused")
        require(argument in text_of(result), f"the refusal does not name {argument}")
    expect("the state after bad arguments", device.settings(), before)


def task_result(device: Device) -> None:
    client = device.bare
    task = client.result("tools/call", name=GET_STATUS, task={})["task"]["taskId"]
    listed = [one["taskId"] for one in client.listing("tasks/list", "tasks")]
    require(task in listed, "tasks/list lacks the new task")
    result = client.result("tasks/result", taskId=task)
    require(
        json.loads(text_of(result)) == result["structuredContent"], "the result is not a status"
    )
    expect("the task's status", client.result("tasks/get", taskId=task)["status"], "completed")
    error_data_of(client, -32602, "tasks/cancel", taskId=task)


def task_cancel(device: Device) -> None:
    with device.session() as client:
        slow = {"__simulateWorkMs": 10000}
        started = client.result("tools/call", name=GET_STATUS, arguments=slow, task={})
        task = started["task"]["taskId"]
        others = [one["taskId"] for one in device.bare.listing("tasks/list", "tasks")]
        require(task not in others, "a session's task is listed outside it")
        for method, state in (("get", "working"), ("cancel", "cancelled"), ("get", "cancelled")):
            result = client.result(f"tasks/{method}", taskId=task)
            expect(f"the status from tasks/{method}", result["status"], state)


def _set(device: Device, setting: str, value: object, **reads_back: object) -> None:
    expect("the result", device.set(setting, value), "true")
    settings = device.settings()
    for key, wanted in (reads_back or {setting: value}).items():
        expect(f"{key} in {STATUS}", settings[key], wanted)


def _tools(device: Device) -> dict[str, Json]:
    tools = device.bare.listing("tools/list", "tools")
    return {portable(tool["name"]): tool for tool in tools}


def _rgb(red: int, green: int, blue: int) -> Json:
    return {"red": red, "green": green, "blue": blue}
