"""Each example, on MicroPython."""

import asyncio
import signal
import time

import pytest
from mcp import Client, StdioServerParameters

from chipmcp_tools import program
from support.library import ROOT, RUNTIMES, refusal_of
from support.wire import Wire, text_of

EXAMPLES = ROOT / "examples"
HIGHEST = 2**63 - 1


@pytest.fixture(scope="module")
def sample():
    with program.serving(EXAMPLES / "sample_server.py") as served:
        yield Wire(served.port, "/mcp")


def test_the_lamp():
    with program.serving(EXAMPLES / "lamp.py") as served:
        assert "0 to 100" in refusal_of(Wire(served.port).call("set_level", level=101))
        assert text_of(Wire(served.port).call("set_level", level=40)) == "level=40"
        assert served.console() == "lamp at 40%\n"


@pytest.mark.parametrize(
    ("num1", "num2"), [(2**53, 1), (HIGHEST - 1, 1), (-HIGHEST, -1), (str(HIGHEST), -2)]
)
def test_integers_add_exactly(sample, num1, num2):
    assert text_of(sample.call("add_int64", num1=num1, num2=num2)) == str(int(num1) + num2)


@pytest.mark.parametrize(
    ("num1", "num2", "word"),
    [(HIGHEST, 1, "sum"), (-HIGHEST, -2, "sum"), (HIGHEST + 1, -1, "num1"), (0, 1e18, "num2")],
)
def test_what_does_not_fit_64_bits_exactly_is_refused(sample, num1, num2, word):
    assert word in refusal_of(sample.call("add_int64", num1=num1, num2=num2))


def test_floats(sample):
    assert text_of(sample.call("add_float64", num1=1.5, num2=2)) == "3.5"
    assert "too large" in refusal_of(sample.call("add_float64", num1=1e308, num2=1e308))
    assert "single precision" in sample.result("tools/list")["tools"][1]["description"]


def test_the_resource_logs_and_reports_progress(sample):
    reply = (
        Wire(sample.port)
        .initialize()
        .request("resources/read", uri="file:///content.txt", _meta={"progressToken": "p"})
    )
    log, *steps, result = reply.messages()
    assert log["method"] == "notifications/message"
    assert [step["params"]["progress"] for step in steps] == [25, 50, 75, 100]
    assert result["result"]["contents"][0]["text"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_the_official_client_uses_the_sample_server(sample, tmp_path, transport, mode):
    target = f"http://127.0.0.1:{sample.port}/mcp"
    if transport == "stdio":
        command, *arguments = program.prepare(EXAMPLES / "sample_server.py", tmp_path)
        environment = program.environment(tmp_path)
        target = StdioServerParameters(command=command, args=arguments, env=environment)

    async def use():
        async with Client(target, mode=mode) as client:
            assert (await client.call_tool("echo", {"user_message": "é😀"})).content[
                0
            ].text == "é😀"
            assert (await client.read_resource("file:///content.txt")).contents[0].text
            greeting = await client.get_prompt("greeting_prompt", {"greet_text": "Hi"})
            assert greeting.messages[0].content.text == "Hi"
            question = await client.get_prompt("mbase_sdk_inform", {"mbase_arg": "anything"})
            assert question.messages[0].content.text == "Tell me about MBASE anything"

    asyncio.run(use())


def test_the_prompt_has_completions(sample):
    ref = {"type": "ref/prompt", "name": "mbase_sdk_inform"}
    found = sample.result(
        "completion/complete", ref=ref, argument={"name": "mbase_arg", "value": "m"}
    )
    assert found["completion"]["values"] == ["mcp"]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_notebook_opens_and_closes_its_state(tmp_path, runtime):
    notes = tmp_path / "notes.txt"
    notes.write_text("older\n")
    in_folder = ("env", "-C", str(tmp_path))
    with program.serving(EXAMPLES / "notebook.py", runtime=runtime, wrapper=in_folder) as served:
        wire = Wire(served.port)
        assert text_of(wire.call("add_note", text="café\nopen")) == "Saved as note 2."
        assert wire.read("notebook://notes")["text"] == "older\ncafé open\n"
        time.sleep(0.3)  # CPython also prints a Ctrl-C that lands inside a task
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(20) == 0
        assert served.console() == "opened with 1 notes\nclosed with 2 notes\n"
    assert notes.read_text() == "older\ncafé open\n"
