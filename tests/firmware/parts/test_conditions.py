"""How a condition may be written. tests/fuzz has the same parser on MicroPython."""

import pytest

from chipmcp_tools.project.parts.conditions import parse

FIELDS = {"air": {"value": "number", "humidity": "number"}, "tank-2": {"value": "flag"}}


@pytest.mark.parametrize(
    "text",
    [
        "air.humidity >= -2.5 and tank-2 != true",
        "air.humidity>=-2.5 AND Tank-2!=TRUE",
        "\tair.humidity  >=  -2.50\r\nand tank-2 != true ",
    ],
)
def test_case_and_spaces_change_nothing(text):
    assert parse(text, FIELDS) == [["air", "humidity", ">=", -2.5], ["tank-2", "value", "!=", True]]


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
