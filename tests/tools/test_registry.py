import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from chipmcp_tools import registry
from chipmcp_tools.errors import UserError
from chipmcp_tools.registry import Board

HALL = Board("hall", url="http://hall.local/mcp", token="s3cret")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CHIPMCP_CONFIG_DIR", str(tmp_path))


def test_boards_come_back_whole_from_an_owner_only_file():
    notes = Board("notes", command=["run", "é"], folder="/", env={"KEY": "s3cret"})
    registry.add(Board("HALL", port="COM3"))
    registry.add(notes)
    registry.add(HALL)
    assert registry.load() == {"hall": HALL, "notes": notes}
    assert stat.S_IMODE(registry.path().stat().st_mode) == 0o600
    assert "s3cret" not in repr(registry.load())


def test_format_1_keeps_every_field_when_a_board_is_added():
    boards = {
        "hall": {"url": "https://hall.local/mcp", "token": "s3cret", "certificate": "PEM"},
        "desk": {"port": "COM3"},
        "notes": {"command": ["run"], "folder": "/", "env": {"KEY": "1"}},
    }
    registry.path().write_text(json.dumps({"format": 1, "boards": boards}))
    new = {"port": "COM4", "unique_id": "02c41b000001", "project": "/lamp"}
    registry.add(Board("lamp", **new))
    assert json.loads(registry.path().read_text())["boards"] == boards | {"lamp": new}


def test_a_board_is_found_in_any_letter_case():
    registry.add(HALL)
    assert (registry.find("Hall"), registry.find("attic")) == (HALL, None)


def test_format_1_opens_as_an_editor_might_save_it():
    text = (
        '{"format": 1,\r\n"boards": {"hall": {"url": "http://hall.local/mcp", "token": "s3cret"}}}'
    )
    registry.path().write_text(text, "utf-8-sig")
    assert registry.load() == {"hall": HALL}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (json.dumps({"format": 4, "servers": []}), "newer chipmcp"),
        ("{", "damaged"),
        ("[]", "damaged"),
        (json.dumps({"format": 1, "boards": {"a": {"url": 7}}}), "damaged"),
        (json.dumps({"format": 1, "boards": {"a": {}}}), "exactly one"),
    ],
)
def test_a_file_that_is_not_understood_is_left_alone(text, complaint):
    registry.path().write_text(text)
    with pytest.raises(UserError, match=complaint):
        registry.add(HALL)
    assert registry.path().read_text() == text


def test_additions_at_the_same_time_are_all_kept():
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(registry.add, [Board(f"b{n}", port="COM1") for n in range(16)]))
    assert len(registry.load()) == 16
