"""Conditions and routines mean the same on MicroPython as on the computer, and times of day come
when `zoneinfo` says."""

import datetime
import json
import re
import runpy
from zoneinfo import ZoneInfo

import pytest

from chipmcp_tools import sources
from chipmcp_tools.project.parts import conditions
from chipmcp_tools.release.routines import zone_file

DEFINITION = runpy.run_path(str(sources.DEVICE / "firmware/routines/definition.py"))
FIELDS = {"air": {"humidity": "number", "value": "number"}, "tank-2": {"value": "flag"}}
WORDS = "air air.humidity tank-2 air. and AND or < <= > >= == != = ! true false 1 -2.5 +.5 1e3 nan"
WORDS = [*WORDS.split(), "٣", "é", "%", "%s", "1,5", "-", ".", "\t", "__import__('os')"]
ROUTINES = (
    {"at": ["06:00", "19:30"], "days": "mon, Friday", "set": "a", "to": {}, "until": "5:00"},
    {"every": "1h 30m", "only_if": "air < 1", "notify": "Hello", "cooldown": "0.5 days"},
    {"when": "air < 1", "for": "90 seconds", "set": "a", "to": {"on": True}, "until": "air > 2"},
)
TOKENS = [each.encode() for each in ": , . 0 9 60 24 - + e3 s d ms % %s é ٣ _".split()] + [b" "]
EPOCH = datetime.datetime(2000, 1, 1, tzinfo=datetime.UTC)
DAY = 86400


def advised(parse, *arguments):
    try:
        return parse(*arguments)
    except ValueError as error:
        return str(error)


def agree(got, expected):
    """Advice may differ in what it quotes, and in which of two mistakes it names."""
    return got == expected or (type(got) is type(expected) is str and len(got) > 10)


def test_conditions(firmware, examples):
    taken = 0
    for dice in examples:
        words = "air.humidity <= 80 and tank-2 == false".split()[: dice.pick(3, 7)]
        for _ in range(dice.randrange(3)):
            words[dice.randrange(len(words))] = dice.choice(WORDS)
        text = "".join(word + dice.pick("", " ", " ", " ") for word in words)
        got = json.loads(*firmware("condition", text.encode(), json.dumps(FIELDS).encode()))
        assert agree(got, advised(conditions.parse, text, FIELDS)), text
        taken += type(got) is list
    assert 0.1 < taken / len(examples) < 0.9


def test_definitions(firmware, examples):
    def damaged(dice, value):
        if isinstance(value, list):
            return [damaged(dice, item) for item in value]
        if isinstance(value, str) and dice.random() < 0.3:
            return dice.damage(value.encode(), TOKENS).decode(errors="replace")
        return value

    taken = 0
    for dice in examples:
        keys = {key: damaged(dice, value) for key, value in dice.choice(ROUTINES).items()}
        if dice.random() < 0.4 and isinstance(twisted := dice.twist(keys), dict):
            keys = twisted
        name, text = damaged(dice, "water-2"), json.dumps(keys, ensure_ascii=False)
        if re.search(r"\\u001[c-f]|[^\S ]", text):  # white space to CPython alone
            continue
        got = json.loads(*firmware("definition", name.encode(), text.encode()))
        assert agree(got, advised(DEFINITION["parse"], name, keys)), (name, keys)
        taken += type(got) is dict
    assert 0.1 < taken / len(examples) < 0.9


def runs_around(plan, moment, zone):
    """A time that is left out comes at the change, and one that is repeated the first time."""

    def local(at):
        return (EPOCH + datetime.timedelta(seconds=at)).astimezone(zone).replace(tzinfo=None)

    midnight = datetime.datetime.combine(local(moment), datetime.time())
    for day in (midnight + datetime.timedelta(days) for days in range(-8, 9)):
        for minute in plan["at"] if plan["days"] >> day.weekday() & 1 else ():
            wanted = day + datetime.timedelta(minutes=minute)
            at = int((wanted.replace(tzinfo=zone) - EPOCH).total_seconds())
            while local(at - 60) >= wanted:
                at -= 60
            yield at


@pytest.mark.parametrize("name", ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"])
def test_times_of_day_around_the_changes_of_a_zone(firmware, examples, name):
    """Santiago changes at midnight, and Lord Howe by half an hour."""
    firmware("zone", zone_file(name))
    table = memoryview(zone_file(name).partition(b"\n")[2]).cast("i")
    for dice in examples[::5]:
        moment = dice.choice(table[2::2]) + dice.pick(0, 1, 60, 3600, DAY) * dice.randint(-3, 3)
        minutes = {dice.pick(0, 120, 150, 180, 1439, dice.randrange(1440)) for _ in range(2)}
        plan = {"at": sorted(minutes), "days": dice.pick(127, dice.randint(1, 127))}
        plan["ends"] = dice.pick(0, 150, dice.randrange(1440))
        answer = firmware("times", json.dumps(plan).encode(), b"%d" % moment)
        following, (start, end) = json.loads(*answer)
        runs = list(runs_around(plan, moment, ZoneInfo(name)))
        assert following == min(at for at in runs if at > moment), (plan, moment)
        assert start == max(at for at in runs if at <= moment), (plan, moment)
        assert start < end <= start + DAY + 3600, (plan, moment)
