import json
import os
import random
import select
from pathlib import Path

import pytest

from bench.running import compiled, started

EXAMPLES = int(os.environ.get("CHIPMCP_FUZZ_EXAMPLES", 500))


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

    def split(self, data):
        count = self.pick(1, 2, 5, len(data) // 4, len(data))
        cuts = sorted({0, len(data), *(self.randint(0, len(data)) for _ in range(count))})
        return [data[start:end] for start, end in zip(cuts, cuts[1:])]


@pytest.fixture
def examples():
    """The same seeded dice, once for each example."""
    return [Dice(int(os.environ.get("CHIPMCP_SOAK_SEED", 1)))] * EXAMPLES


@pytest.fixture
def device():
    """device(name, *bytes) runs a function of programs/parsers.py on MicroPython."""
    files = compiled(Path(__file__).parent / "programs" / "parsers.py")
    with started(files, "parsers", heap="1M", transport="stdio") as running:
        process = running.process

        def ask(name, *arguments):
            process.stdin.write(json.dumps([name, *map(bytes.hex, arguments)]).encode() + b"\n")
            process.stdin.flush()
            assert select.select([process.stdout], [], [], 30)[0], f"a hang on {arguments}"
            line = process.stdout.readline()
            assert line.startswith(b"[") and not running.console(), (
                running.console(),
                b"".join(arguments),
            )
            return [bytes.fromhex(outcome) for outcome in json.loads(line)]

        yield ask
