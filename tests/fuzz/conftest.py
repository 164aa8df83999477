import contextlib
import json
import os
import random
import re
import select
from pathlib import Path

import pytest

from bench.running import compiled, started
from chipmcp_tools import bytecode, sources

EXAMPLES = int(os.environ.get("CHIPMCP_FUZZ_EXAMPLES", 500))
PROGRAMS = Path(__file__).parent / "programs"
ODD_VALUES = (None, True, 0, -1, 7, 0.5, 1e300, 2**31, 2**70, "", "x", "é\0", [], [[]], [7], {})
ODD_VALUES += (["x"], {"x": 7})


class Dice(random.Random):
    """Seeded choices, and the damage that turns a good input into a nearly good one."""

    def pick(self, *choices):
        return self.choice(choices)

    def rarely(self, usual, *others):
        return self.choice(others) if self.random() < 0.06 else usual

    def damage(self, data, tokens):
        for _ in range(self.pick(0, 0, 0, 1, 1, 1, 2, 4)):
            start, other = self.randint(0, len(data)), self.randint(0, len(data))
            new = self.pick(
                b"", self.randbytes(1), data[other : other + 12], *self.sample(tokens, 3)
            )
            data = data[:start] + new + data[start + self.pick(0, 0, 1, 1, 2, 9) :]
        return data

    def twist(self, value):
        """A copy of a JSON value, in which one member is odd or is missing."""
        if not (value and isinstance(value, dict | list)) or self.random() < 0.1:
            return self.choice(ODD_VALUES)
        value = value.copy()
        key = self.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if self.random() < 0.1:
            del value[key]
        else:
            value[key] = self.twist(value[key])
        return value

    def spoil(self, value, worse=(b"\\ud83d", b"[" * 300)):
        """Its JSON, with either its bytes or a member damaged, or neither."""
        if self.random() < 0.6:
            return json.dumps(self.twist(value)).encode()
        tokens = [b'"', b"9", b"-", b".", b"e999", b"[[", b"\xff", b"\0", *worse]
        return self.damage(json.dumps(value).encode(), tokens)

    def split(self, data):
        count = self.pick(1, 2, 5, len(data) // 4, min(len(data), 600))
        cuts = sorted({0, len(data), *(self.randint(0, len(data)) for _ in range(count))})
        return [data[start:end] for start, end in zip(cuts, cuts[1:])]


@pytest.fixture
def examples():
    """The same seeded dice, once for each example."""
    return [Dice(int(os.environ.get("CHIPMCP_SOAK_SEED", 1)))] * EXAMPLES


@contextlib.contextmanager
def functions_of(program, heap, more_files=()):
    """Gives ask(name, *bytes), which runs one of them on MicroPython.

    The code and a case's bytes fit in the heap, and a leak or a greedy parser does not.
    """
    files = compiled(PROGRAMS / "cases.py", PROGRAMS / f"{program}.py") | dict(more_files)
    with started(files, program, heap=heap, transport="stdio") as running:
        process = running.process

        def ask(name, *arguments):
            lines = [f"{name} {len(arguments)}", *map(bytes.hex, arguments), ""]
            process.stdin.write("\n".join(lines).encode())
            process.stdin.flush()
            assert select.select([process.stdout], [], [], 30)[0], f"a hang on {arguments}"
            line = process.stdout.readline()
            complaints = re.sub(r"chipmcp: broker .*: connected\n", "", running.console())
            assert line.startswith(b"[") and not complaints, f"{complaints}{arguments}"
            return [bytes.fromhex(outcome) for outcome in json.loads(line)]

        yield ask


@pytest.fixture
def device():
    with functions_of("parsers", "400k") as ask:
        yield ask


@pytest.fixture
def caller():
    with functions_of("calling", "200k") as ask:
        yield ask


@pytest.fixture
def firmware():
    package = bytecode.compile_package(sources.DEVICE / "firmware")
    with functions_of("firmware_parsers", "300k", package) as ask:
        yield ask
