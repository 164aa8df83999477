"""A release numbers what names it can. The code must work as before."""

import subprocess

import pytest

from chipmcp_tools import bytecode, sources, toolchain
from chipmcp_tools.release import names
from chipmcp_tools.release.mpy import Mpy

PAGED = """
PAGEABLE = True
_secret = 2

def plain(first_one, second_one):
    return first_one * _secret + second_one

def by_keyword(spoken):
    return spoken

def by_string_of_some_length(from_json):
    return from_json

def by_the_app():
    return "a literal"

def unseen():
    return sorted(Holder().held)

class Holder:
    held = (2, 1)
"""
CALLER = """
import json, sys

class package:
    paged = __import__("paged")

def run(text):
    other = sys.modules["paged"]
    return (
        package.paged.plain(3, 1),
        package.paged.by_keyword(spoken=4),
        getattr(other, "by_string_of_some_length")(**json.loads(text)),
        other.unseen(),
    )
"""
DATA = '{"from_json": 5}'
APP = f"import caller, paged; print(caller.run({DATA!r}), paged.by_the_app())"


@pytest.fixture
def economised():
    code = {"paged.mpy": PAGED, "caller.mpy": CALLER, "firmware/names.mpy": ""}
    compiled = {path: bytecode.compile_source(code[path].encode(), path[:-4]) for path in code}
    return names.economise(compiled, b"by_the_app", DATA.encode())


def test_it_runs_as_the_source_says(economised, tmp_path):
    bytecode.write_files(economised[0], tmp_path)
    command = [toolchain.micropython(), "-c", APP]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout + ran.stderr == "(7, 4, 5, [1, 2]) a literal\n"


def test_only_names_whose_every_use_is_seen_are_numbered(economised):
    modules, table = economised
    left = set(Mpy(modules["paged.mpy"]).names)
    assert not left & {"plain", "_secret", "first_one", "second_one", "a literal"}
    assert {"spoken", "from_json", "by_the_app", "unseen", "held", "Holder"} <= left
    assert table.splitlines()[0].endswith("_secret plain by_keyword")


def test_a_module_that_is_read_is_written_back_as_it_was():
    for code in bytecode.compile_package(sources.LIBRARY).values():
        assert bytes(Mpy(code)) == code
