"""The set-up page's form and its DNS, fuzzed on MicroPython."""

import json
import os
import random
import re
import subprocess
from urllib.parse import parse_qsl, urlencode

from chipmcp_tools import sources, toolchain

EXAMPLES = int(os.environ.get("CHIPMCP_FUZZ_EXAMPLES", 1500))
PROGRAM = """
import json, sys
import chipmcp
from firmware import network

def form(body):
    try:
        return [text.encode().hex() for text in network.portal_form.parse(body)]
    except ValueError as error:
        return str(error)

dns = lambda query: network.portal_dns.answer(query, "192.168.4.1").hex()
for line in sys.stdin:
    print(json.dumps(globals()[sys.argv[-1]](*map(bytes.fromhex, json.loads(line)))))
"""


def on_micropython(function, calls):
    done = subprocess.run(
        [toolchain.micropython(), "-c", PROGRAM, function],
        input="".join(json.dumps([each.hex() for each in call]) + "\n" for call in calls),
        env={"MICROPYPATH": f".frozen:{sources.LIBRARY.parent}:{sources.DEVICE}"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert not done.returncode, done.stdout[-1000:] + done.stderr
    outcomes = list(map(json.loads, done.stdout.splitlines()))
    assert len(outcomes) == len(calls)
    return outcomes


def damage(dice, data, pieces):
    for _ in range(dice.choice((0, 0, 1, 1, 3))):
        at = dice.randint(0, len(data))
        new = dice.choice((dice.randbytes(1), b"", *pieces))
        data = data[:at] + new + data[at + dice.choice((0, 1, 5)) :]
    return data


def a_form(dice):
    name, password = (
        "".join(dice.choices("abc XYZ09&=+%<\"'\\/é☕😀", k=dice.choice(lengths)))
        for lengths in ((0, 1, 5, 9, 20, 33), (0, 7, 8, 12, 30, 65))
    )
    picked = {"ssid": name.encode().hex(), "other": ""}
    fields = dice.choice((picked, {"other": name}, picked | {"other": "typed"}))
    body = urlencode(fields | {"password": password}).encode()
    return damage(dice, body, (b"%", b"%00", b"%0A", b"%FF", b"% 1", b"&", b"=", b"+", b"&other=x"))


def meaning(body):
    """The name and password as urllib reads them, or None if the form should be refused."""
    try:
        pairs = parse_qsl(body.decode("latin-1"), keep_blank_values=True, encoding="latin-1")
        fields = {key: value.encode("latin-1") for key, value in pairs}
        name = fields.get("other") or bytes.fromhex(fields.get("ssid", b"").decode())
        password = fields.get("password", b"")
        name.decode(), password.decode()
    except ValueError:
        return None
    is_valid = re.fullmatch(rb"[ -\xff]{1,32}", name) and re.fullmatch(
        rb"([ -\xff]{8,64})?", password
    )
    return [name.hex(), password.hex()] if is_valid else None


def test_the_form_gives_what_was_typed_or_says_what_is_wrong():
    dice = random.Random(1)
    bodies = [a_form(dice) for _ in range(EXAMPLES)]
    outcomes = on_micropython("form", [[body] for body in bodies])
    for body, outcome in zip(bodies, outcomes):
        if isinstance(outcome, list):
            assert outcome == meaning(body), body
        else:
            is_misspelt = re.search(rb"%(?![0-9A-Fa-f]{2})", body)
            assert outcome.endswith(".") and (is_misspelt or not meaning(body)), body
    assert 0.1 < sum(isinstance(each, list) for each in outcomes) / EXAMPLES < 0.9


def test_dns_answers_only_questions_and_only_with_the_boards_address():
    header, name = b"id\1\0\0\1\0\0\0\0\0\0", b"\3www\7example\0"
    ipv4, ipv6 = name + b"\0\1\0\1", name + b"\0\x1c\0\1"
    record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + bytes((192, 168, 4, 1))
    dice = random.Random(1)
    queries = [header + ipv4, header + ipv6, b"id\x85" + header[3:] + ipv4]
    queries += [damage(dice, header + ipv4, (b"\0", b"\xc0\x0c", b"?")) for _ in range(EXAMPLES)]
    replies = list(map(bytes.fromhex, on_micropython("dns", [[query] for query in queries])))
    assert replies[:3] == [
        b"id\x85\x80\0\1\0\1\0\0\0\0" + ipv4 + record,
        b"id\x85\x80\0\1\0\0\0\0\0\0" + ipv6,
        b"",
    ]
    for query, reply in zip(queries, replies):
        if reply:
            assert reply[:2] == query[:2] and query[12:].startswith(reply[12:].removesuffix(record))
