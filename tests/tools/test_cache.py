"""What is kept from one run to the next must never outlive the code that made it."""

import os
import shutil
import subprocess
import sys

import pytest

from chipmcp_tools import sources

ASK = """
import sys
from chipmcp_tools.cache import remembered

def double(text):
    print("made", end=" ")
    for path in sys.argv[2:]:
        open(path, "a").write("#")
    return text * 2

print(remembered(double, sys.argv[1]))
"""


@pytest.fixture
def ask(tmp_path):
    """Runs a copy of chipmcp, with a cache of its own. It saves `files` as it makes a result."""
    for folder in "lib", "firmware", "tools":
        shutil.copytree(sources.DEVICE / folder, tmp_path / folder)
    env = os.environ | {"PYTHONPATH": f"lib{os.pathsep}tools", "HOME": str(tmp_path)}
    env["XDG_CACHE_HOME"] = str(tmp_path / "cache")

    def ask(text, *files):
        command = [sys.executable, "-c", ASK, text, *files]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True).strip()

    return ask


def notes(folder):
    return list(folder.glob("**/chipmcp/results/*"))


def test_a_result_is_made_once_for_its_arguments(ask):
    assert [ask("a"), ask("b"), ask("a")] == ["made aa", "made bb", "aa"]


def test_a_change_to_any_part_of_chipmcp_has_it_made_anew(ask, tmp_path):
    ask("a")
    for name in "lib/chipmcp/server.py", "firmware/room.py", "tools/chipmcp_tools/bytecode.py":
        file = tmp_path / name
        before = file.stat()
        file.write_bytes(file.read_bytes()[:-1] + b" ")  # which keeps its size
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert [ask("a"), ask("a")] == ["made aa", "aa"]
    assert len(notes(tmp_path)) == 1


def test_nothing_is_kept_if_a_file_was_saved_meanwhile(ask, tmp_path):
    assert ask("a", "firmware/room.py") == "made aa"
    assert not notes(tmp_path)


def test_a_damaged_result_is_made_anew(ask, tmp_path):
    ask("a")
    (note,) = notes(tmp_path)
    whole = note.read_bytes()
    for damaged in b"", whole[:-1], bytes(len(whole)):
        note.write_bytes(damaged)
        assert ask("a") == "made aa"
