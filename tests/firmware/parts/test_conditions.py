"""The parser of conditions gives one answer on the computer and on MicroPython."""

import json
import random
import subprocess

import pytest

from chipmcp_tools import sources, toolchain
from chipmcp_tools.project.parts.conditions import parse

FIELDS = {"air": {"value": "number", "humidity": "number"}, "tank-2": {"value": "flag"}}
WORDS = "air air.humidity tank-2 air. and AND or < <= > >= == != = ! true false 1 -2.5 +.5 1e3 nan"
WORDS = [*WORDS.split(), "٣", "é", "%", "%s", "1,5", "-", ".", "\t", "__import__('os')"]
ON_THE_BOARD = """
import json, sys
from conditions import parse

fields, texts = json.load(sys.stdin)
for text in texts:
    try:
        print(json.dumps(parse(text, fields)))
    except ValueError:
        print("null")
"""


def outcome(text):
    try:
        return parse(text, FIELDS)
    except ValueError:
        return None


@pytest.mark.parametrize(
    "text",
    [
        "air.humidity >= -2.5 and tank-2 != true",
        "air.humidity>=-2.5 AND Tank-2!=TRUE",
        "\tair.humidity  >=  -2.50\r\nand tank-2 != true ",
    ],
)
def test_case_and_spaces_change_nothing(text):
    assert outcome(text) == [["air", "humidity", ">=", -2.5], ["tank-2", "value", "!=", True]]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("air < 18 or air > 20", 'joined by "and"'),
        ("air < 18 °C", "with no unit"),
        ("air < 18 and", "PART OP VALUE"),
        ("air = 18", "= is no operator"),
        ("air < 1,5", "a plain number"),
        ("air < nan", "a plain number"),
        ("air == true", "a plain number"),
        ("tank-2 == 1", "write == true"),
        ("18 > air", "There is no part 18"),
    ],
)
def test_a_mistake_says_what_to_write(text, advice):
    with pytest.raises(ValueError, match=advice):
        parse(text, FIELDS)


def test_micropython_agrees_on_nearly_good_conditions():
    dice, texts = random.Random(1), []
    for _ in range(2000):
        words = "air.humidity <= 80 and tank-2 == false".split()[: dice.choice((3, 7))]
        for _ in range(dice.randrange(3)):
            words[dice.randrange(len(words))] = dice.choice(WORDS)
        texts.append("".join(word + dice.choice(("", " ", " ", " ")) for word in words))
    done = subprocess.run(
        [toolchain.micropython(), "-c", ON_THE_BOARD],
        cwd=sources.DEVICE / "firmware/parts",
        input=json.dumps([FIELDS, texts], ensure_ascii=False).encode(),
        capture_output=True,
        check=True,
    )
    expected = list(map(outcome, texts))
    assert 300 < expected.count(None) < 1700
    assert list(map(json.loads, done.stdout.splitlines())) == expected
