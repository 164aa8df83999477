"""Tasks through the gateway, for clients of both eras."""

import asyncio
import contextlib
from types import SimpleNamespace
from typing import Any

import pytest
from mcp import Client, MCPError, types
from pydantic import TypeAdapter

from support.gateway import User, shed, url_of
from support.mqtt import Mosquitto
from support.wire import eventually

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]

TASKS = "io.modelcontextprotocol/tasks"
CAPABILITIES = {"elicitation": {}, "extensions": {TASKS: {}}}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("home"))
    with Mosquitto(["roses"]) as broker, shed("roses", broker) as roses, shed("lawn") as lawn:
        with shed("old") as old:  # which speaks only 2025-11-25
            wired = f"lawn={url_of(lawn)}", f"old={url_of(old)}"
            with user.http_gateway(broker.client_url, *wired) as gateway:
                boards = {"roses": roses, "lawn": lawn, "old": old}
                yield SimpleNamespace(gateway=gateway, boards=boards)


class AboutTask(types.Request[Any, str]):
    name_param = "taskId"


@contextlib.asynccontextmanager
async def requests(home, mode, **options):
    """The SDK knows no tasks, so this yields a function that sends any request."""

    async def allow_tasks(message, send):
        if mode == "auto":
            return await send(message.with_meta({types.CLIENT_CAPABILITIES_META_KEY: CAPABILITIES}))
        result = await send(message)
        raw.append(result)
        return {"content": []} | result

    async def request(method, **params):
        kind = AboutTask if "taskId" in params else types.Request[Any, str]
        result = await client.session.send_request(
            kind(method=method, params=params), TypeAdapter(dict[str, Any])
        )
        return result if mode == "auto" else raw[-1]

    raw = []
    url = url_of(home.gateway)
    async with Client(url, mode=mode, middleware=[allow_tasks], **options) as client:
        request.offered = client.server_capabilities
        yield request


async def reaches(request, key, status):
    async with asyncio.timeout(30):
        while (task := await request("tasks/get", taskId=key))["status"] != status:
            await asyncio.sleep(0.02)
    return task


@pytest.mark.parametrize("board", ["roses", "lawn"])
async def test_a_newer_client_answers_a_tasks_question_on_any_connection(home, board):
    async with requests(home, "auto") as request:
        assert TASKS in request.offered.extensions
        task = await request("tools/call", name=f"{board}_soak")
    assert task["resultType"] == "task" and task["taskId"].startswith(board + "+")
    async with requests(home, "auto") as request:
        (question,) = (await reaches(request, task["taskId"], "input_required"))["inputRequests"]
        answers = {question: {"action": "accept", "content": {"sure": True}}}
        await request("tasks/update", taskId=task["taskId"], inputResponses=answers)
        ended = await reaches(request, task["taskId"], "completed")
    assert ended["taskId"] == task["taskId"] and ended["result"]["content"][0]["text"] == "soaked"


async def test_an_older_servers_task_is_a_plain_call_to_a_newer_client(home):
    async def agree(context, params):
        return types.ElicitResult(action="accept", content={"sure": True})

    async with Client(url_of(home.gateway), elicitation_callback=agree) as client:
        assert (await client.call_tool("old_soak", {})).content[0].text == "soaked"


@pytest.mark.parametrize("board", ["roses", "old"])
@pytest.mark.parametrize(("sure", "status"), [(True, "completed"), (False, "failed")])
async def test_an_older_client_is_asked_while_it_waits_for_the_result(home, board, sure, status):
    async def answer(context, params):
        return types.ElicitResult(action="accept", content={"sure": sure})

    async with requests(home, "legacy", elicitation_callback=answer) as request:
        assert request.offered.tasks.requests.tools.call is not None
        tools = {tool["name"]: tool for tool in (await request("tools/list"))["tools"]}
        assert tools["roses_soak"]["execution"] == {"taskSupport": "required"}
        created = await request("tools/call", name=f"{board}_soak", task={})
        assert list(created) == ["task"]
        key = created["task"]["taskId"]
        result = await request("tasks/result", taskId=key)
        assert result["content"][0]["text"] == ("soaked" if sure else "Not soaked.")
        assert result["_meta"]["io.modelcontextprotocol/related-task"] == {"taskId": key}
        (listed,) = (await request("tasks/list"))["tasks"]
        assert (listed["taskId"], listed["status"]) == (key, status)


@pytest.mark.parametrize(
    ("board", "mode"), [("roses", "auto"), ("lawn", "auto"), ("roses", "legacy"), ("old", "legacy")]
)
async def test_cancelling_a_task_stops_it_on_the_board(home, board, mode):
    console = home.boards[board].console
    async with requests(home, mode) as request:
        call = {"name": "call_board", "arguments": {"board": board, "tool": "pump"}}
        created = await request("tools/call", **call, **({"task": {}} if mode == "legacy" else {}))
        key = created.get("task", created)["taskId"]
        eventually(lambda: console().endswith("pump on\n"))
        await request("tasks/cancel", taskId=key)
        await reaches(request, key, "cancelled")
    eventually(lambda: console().endswith("pump off\n"))


async def test_what_cannot_be_a_task_is_refused_or_ends_at_once(home):
    async with requests(home, "legacy") as request:
        for method, params in (
            ("tools/call", {"name": "lawn_drip", "task": {}}),
            ("tasks/get", {"taskId": "lawn+unknown"}),
            ("tasks/get", {"taskId": "nobody+1"}),
        ):
            with pytest.raises(MCPError):
                await request(method, **params)
        arguments = {"board": "lawn", "tool": "soil_read"}
        task = (await request("tools/call", name="call_board", arguments=arguments, task={}))[
            "task"
        ]
        assert task["status"] == "completed"
        assert (await request("tasks/result", taskId=task["taskId"]))["content"][0]["text"] == "4"
