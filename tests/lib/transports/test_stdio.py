"""What is particular to stdio: its process, and its lines."""

import json
import subprocess

import pytest
from mcp import Client
from mcp.client.stdio import StdioServerParameters

from chipmcp_tools import program
from support.transports import ANYWHERE, PATIENCE, call, command_for

runtimes = pytest.mark.parametrize("runtime", ["micropython", "cpython"])


def run(served, runtime, **source):
    stdio = served("stdio", runtime)
    options = {"cwd": stdio.folder, "env": program.environment(stdio.folder), "timeout": PATIENCE}
    done = subprocess.run(stdio.command, capture_output=True, **options, **source)
    assert done.returncode == 0, done.stderr
    return {reply["id"]: reply for reply in map(json.loads, done.stdout.splitlines())}, done.stderr


@runtimes
@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_launches_the_sample_server(tmp_path, runtime, mode):
    command, *arguments = command_for(
        ANYWHERE.parents[4] / "examples/sample_server.py", runtime, tmp_path
    )
    launch = StdioServerParameters(
        command=command, args=arguments, cwd=tmp_path, env={"MICROPYPATH": f".frozen:{tmp_path}"}
    )
    async with Client(launch, mode=mode) as client:
        assert (await client.list_tools()).tools
        prompt = await client.get_prompt("greeting_prompt", {"greet_text": "é😀"})
        assert prompt.messages[0].content.text == "é😀"


@runtimes
def test_at_the_end_of_input_short_calls_finish_and_the_rest_are_cancelled(served, runtime):
    replies, errors = run(
        served, runtime, input=call("gate", 1, tag="a") + b"\n" + call("chatter", 2)
    )
    assert list(replies) == [2]
    assert replies[2]["result"]["content"][0]["text"] == "done"
    assert errors.startswith(b"started\n") and errors.endswith(b"no newlinestopped\n")


@runtimes
def test_a_file_as_an_editor_saves_it_can_be_the_input(served, runtime, tmp_path):
    lines = [b"\xef\xbb\xbf" + call("add", 1, a=1, b=1), b"", b"  ", call("add", 2, a=2, b=2), b""]
    (tmp_path / "input").write_bytes(b"\r\n".join(lines))
    with (tmp_path / "input").open("rb") as file:
        replies, _ = run(served, runtime, stdin=file)
    assert [reply["result"]["content"][0]["text"] for reply in replies.values()] == ["2", "4"]


@runtimes
def test_it_exits_when_nobody_reads_its_output(served, runtime):
    stdio = served("stdio", runtime)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    env = program.environment(stdio.folder)
    with subprocess.Popen(stdio.command, cwd=stdio.folder, env=env, bufsize=0, **pipes) as process:
        process.stdout.close()
        process.stdin.write(call("add", a=1, b=1) + b"\n")
        assert process.wait(PATIENCE) == 0
        assert process.stderr.read() == b"started\nstopped\n"
