"""What a compact server keeps on flash behaves as it did in the heap."""

import pytest

from support.library import RUNTIMES, running
from support.wire import Reply, Wire, eventually, text_of


@pytest.fixture(scope="module", params=RUNTIMES)
def served(request):
    with running("shelved", request.param) as served:
        yield served


@pytest.fixture
def wire(served):
    return Wire(served.port, "/mcp")


def test_every_page_is_listed_in_order(wire):
    names = [tool["name"] for tool in wire.listing("tools/list", "tools")]
    assert names == ["a_nested", "raw", "heater"]
    assert wire.text("hidden") == "found"


def test_arguments_are_checked_and_defaulted_when_tools_take_turns(wire):
    for name in "a.nested", "a_nested":
        result = wire.call(name, rows=[{"n": 2}])["structuredContent"]
        assert result == {"gain": 0.05, "rows": [{"n": 2, "s": "a"}]}
        assert wire.call("raw", n=4)["isError"]
        assert "rows[0].s must be one of" in text_of(wire.call(name, rows=[{"n": 1, "s": "c"}]))
        assert wire.text("raw", n=3) == "3"


@pytest.mark.parametrize("name", ["", "ra", "raw\nheater", "\nraw"])
def test_a_piece_of_the_index_is_no_name(wire, name):
    assert wire.error("tools/call", name=name)["code"] == -32602


def test_an_off_overtakes_a_call_of_a_tool_that_is_no_longer_the_ready_one(served, wire):
    on = Wire(served.port, "/mcp").start("tools/call", name="heater", arguments={"on": True})
    eventually(lambda: "heating" in served.console())
    wire.text("raw")
    wire.call("heater", on=False)
    assert "switched it off" in Reply(on).json()["error"]["message"]


def test_a_prompt_may_share_a_tools_name_and_its_list_of_completions_may_grow(wire):
    assert wire.result("prompts/get", name="heater")["messages"][0]["content"]["text"] == "warm"
    wire.result("prompts/get", name="raw", arguments={"room": "attic"})
    reference = {"type": "ref/prompt", "name": "raw"}
    found = wire.result("completion/complete", ref=reference, argument={"name": "room"})
    assert found["completion"]["values"] == ["hall", "attic"]
