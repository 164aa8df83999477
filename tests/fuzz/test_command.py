"""What the command reads from its own files, from boards and from the user's keyboard."""

import contextlib
import io
import json
from collections import Counter

from chipmcp_tools import registry
from chipmcp_tools.board import following
from chipmcp_tools.errors import UserError
from chipmcp_tools.finding.identity import Card
from chipmcp_tools.gateway import arguments

BOARDS = {
    "shed": {"url": "http://shed.local/mcp", "token": "t", "unique_id": "ab", "route": "direct"},
    "notes": {"command": ["notes", "-v"], "env": {"A": "b"}, "folder": "/"},
}
CARD = {"id": "ab", "name": "a", "address": "1.2.3.4", "url": "http://1.2.3.4:80/mcp"}
CONSOLE = b"event: crash\ndata: Error\n\n:\n\nid: 12\ndata: a line\n\nevent: gap\ndata: \n\n"
SCHEMA = {
    "properties": {
        "on": {"type": "boolean"},
        "level": {"anyOf": [{"type": "integer"}], "minimum": 0, "maximum": 9},
        "theme": {"type": ["string"], "enum": ["dark"]},
        "rgb": {"type": "object", "properties": {"red": {}}},
    },
    "required": ["on"],
}


def test_the_list_of_boards_opens_or_is_said_to_be_damaged(tmp_path, monkeypatch, examples):
    monkeypatch.setenv("CHIPMCP_CONFIG_DIR", str(tmp_path))
    opened = 0
    for dice in examples:
        registry.path().write_bytes(dice.spoil({"format": registry.FORMAT, "boards": BOARDS}))
        try:
            boards = registry.load().values()
        except UserError:
            continue
        assert all(board.address for board in boards)
        assert all(type(value) is str for each in boards for value in (each.env or {}).values())
        opened += 1
    assert 0.1 < opened / len(examples) < 0.9


def test_a_card_is_plain_text_or_is_ignored(examples):
    seen = Counter()
    for dice in examples:
        if card := Card.parse(dice.spoil(CARD | {"proofs": ["00"]})):
            text = "".join([card.unique_id, card.name, card.address, card.url, *card.proofs])
            assert text.isascii() and text.isprintable()
        seen[bool(card)] += 1
    assert min(seen[True], seen[False]) > len(examples) // 10


def test_a_boards_console_cannot_drive_the_terminal(examples):
    tokens = [b"\n", b"\r", b": ", b"\x1b[2J", b"\xc2\x9b", b"\xff", b"\0", b"x" * 5000]
    for dice in examples:
        data = dice.damage(CONSOLE, tokens)
        events = list(following._events(io.BytesIO(data)))
        assert data != CONSOLE or [event["data"] for event in events] == ["Error", "a line", ""]
        for event in events:
            assert "".join(following._shown(event, None)).replace("\t", "").isprintable(), data


def test_a_number_that_json_lacks_is_not_sent_as_null():
    assert arguments.parse(["level=1e999"], SCHEMA) == {"level": "1e999"}


def test_typed_arguments_are_read_whatever_schema_a_server_lists(examples):
    """The SDK has checked that the schema is an object, and no more."""
    for dice in examples:
        schema = dice.pick(SCHEMA, dice.twist(SCHEMA))
        schema = schema if isinstance(schema, dict) else {}
        words = dice.sample([b"on=TRUE", b"Level=7", b"theme=dark", b'rgb={"red":1}'], 2)
        words = [dice.damage(word, [b"=", b"[" * 2000, b"NaN", b"e999", b'"']) for word in words]
        assert all(list(arguments.describe(schema)))
        with contextlib.suppress(UserError):
            values = arguments.parse([word.decode(errors="replace") for word in words], schema)
            assert len(values) == 2 and json.dumps(values, allow_nan=False), words
