"""What is quoted from a board's schemas and errors must not drive the terminal."""

import io

import pytest
from mcp import MCPError

from chipmcp_tools.errors import UserError
from chipmcp_tools.gateway import arguments
from chipmcp_tools.gateway.failures import explain

SCHEMA = {"properties": {"sure\a": {"type": "boolean"}, "room": {"enum": ["hall\a"]}}}


def test_a_form_is_shown_as_text_and_answered_under_its_own_names(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\nstudy\n"))
    assert arguments.prompt(SCHEMA) == {"sure\a": True, "room": "study"}
    shown = capsys.readouterr().err
    assert "sure\ufffd" in shown and "room hall\ufffd" in shown


def test_the_arguments_that_a_refusal_lists_are_shown_as_text():
    with pytest.raises(UserError, match="It takes: sure\ufffd, room"):
        arguments.parse(["level=1"], SCHEMA)


def test_the_reason_for_an_outage_is_shown_as_text():
    assert explain(MCPError(-32603, "Too hot\a\r\nDetails")) == "Too hot\ufffd"
