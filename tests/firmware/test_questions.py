"""The self.server.* tools."""

import json

import pytest

from support.wire import text_of

SAMPLE = {"role": "assistant", "model": "m", "content": {"type": "text", "text": "Hello"}}
each_question = pytest.mark.parametrize(
    ("tool", "method", "answer"),
    [
        ("self.server.roots_list", "roots/list", {"roots": [{"uri": "file:///home"}]}),
        ("self.server.sampling_create", "sampling/createMessage", SAMPLE),
        (
            "self.server.elicitation_request",
            "elicitation/create",
            {"action": "accept", "content": {"confirm": True}},
        ),
    ],
)


def capable(wire):
    return wire.initialize(roots={}, sampling={}, elicitation={})


@each_question
def test_an_open_stream_carries_the_question(board, tool, method, answer):
    wire = capable(board.wire())
    stream = wire.stream()
    logged = board.console().count("the client answered")
    request_id = text_of(wire.call(tool))
    question = stream.message()
    assert (question["method"], str(question["id"])) == (method, request_id)
    assert wire.answer(question, answer).status == 202
    board.wait_for("the client answered", count=logged + 1)
    stream.close()


@each_question
def test_without_a_stream_the_call_returns_the_answer(board, tool, method, answer):
    wire = capable(board.wire())
    reply = wire.request("tools/call", name=tool)
    question = reply.message()
    assert question["method"] == method
    wire.answer(question, answer)
    assert json.loads(text_of(reply.json()["result"])) == answer


@each_question
def test_a_missing_capability_is_named(board, tool, method, answer):
    for wire in (board.wire(), board.wire().initialize(), board.wire().modern()):
        result = wire.call(tool)
        assert result["isError"] and method.split("/")[0] in text_of(result)
