"""The values of headers that decide who comes in: tokens, session ids and origins."""

import base64
import json
import re
from collections import Counter

TOKENS = [
    b" ",
    b"\t",
    b":",
    b"=",
    b"0",
    b"00",
    b"f",
    b"F",
    b"&",
    b"/",
    b".",
    b"@",
    b"\xff",
    b"\x80",
]
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
OWNER = b"Authorization: Bearer token"


def answer(device, message, *lines):
    body = json.dumps(message).encode()
    head = [b"POST /mcp HTTP/1.1", b"Host: localhost", b"Content-Length: %d" % len(body), *lines]
    (response,) = device("http", b"\r\n".join([*head, b"", body]))
    return int(response[9:12]), response


def value_near(dice, good):
    """Damaged, and still one header's value."""
    return re.sub(rb"[\0-\x08\n-\x1f\x7f]", b"", dice.damage(good, TOKENS)).strip(b" \t")


def test_only_a_token_opens_the_server(device, examples):
    basic, statuses = b"Basic " + base64.b64encode(b"anyone:token"), Counter()
    for dice in examples:
        good = dice.pick(b"Bearer token", basic)
        value = value_near(dice, good)
        status, _ = answer(device, PING, b"Authorization: " + value)
        assert status == 200 if value == good else status in (200, 401), value
        if status == 200 and value[:6].lower() == b"basic ":
            letters = re.sub(rb"[^A-Za-z0-9+/]", b"", value[6:])
            assert b"token" in base64.b64decode(letters + b"A" * (-len(letters) % 4)), value
        elif status == 200:
            assert re.fullmatch(rb"(?i:bearer) \s*token", value), value
        statuses[status] += 1
    assert min(statuses[200], statuses[401]) > len(examples) // 10, statuses


def test_a_session_id_works_whole_and_with_its_own_token(device, examples):
    statuses = Counter()
    for dice in examples:
        client = {"name": "".join(dice.choices('aé😀\0"\n', k=dice.pick(0, 3, 40))), "version": "1"}
        params = {
            "protocolVersion": "2025-11-25",
            "capabilities": {"roots": {}},
            "clientInfo": client,
        }
        params = dice.pick(params, dice.twist(params))
        status, response = answer(device, PING | {"method": "initialize", "params": params}, OWNER)
        assert status in (200, 400) and b"-32603" not in response, params
        if not (found := re.search(rb"MCP-Session-Id: (\w+)\r\n", response)):
            assert b'"error"' in response, params
            continue
        value, token = (
            value_near(dice, found[1]),
            dice.rarely(OWNER, b"Authorization: Bearer reader"),
        )
        status, _ = answer(device, PING, token, b"MCP-Session-Id: " + (value or b"0"))
        is_good = value.partition(b"&")[0] == found[1] and token == OWNER
        assert status == (200 if is_good else 404), value
        statuses[status] += 1
    assert min(statuses[200], statuses[404]) > len(examples) // 10, statuses


def test_only_an_allowed_origin_comes_in(device, examples):
    statuses = Counter()
    for dice in examples:
        value = value_near(dice, dice.pick(b"http://own.example", b"http://localhost"))
        status, _ = answer(device, PING, OWNER, b"Origin: " + value)
        origin = value.lower()
        is_good = origin == b"http://own.example" or origin.partition(b"://")[2] == b"localhost"
        assert status == (200 if is_good else 403), value
        statuses[status] += 1
    assert min(statuses[200], statuses[403]) > len(examples) // 10, statuses
