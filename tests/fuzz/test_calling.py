"""What a board reads when it is the caller: URLs, and the replies of other servers."""

import base64
import hashlib
import json
import re
from collections import Counter
from urllib.parse import unquote_to_bytes, urlsplit

import pytest

TOKENS = [b"\r\n", b"\n", b"\r\n\r\n", b" ", b":", b"\0", b"\xff", b"0", b"-", b"9" * 30, b"data:"]
TOKENS += [b"Content-Length: 3\r\n", b"HTTP/1.1 100 Continue\r\n\r\n", b"x" * 9000]
URL_TOKENS = [each.encode() for each in ": / @ ? # [ ] % %0a %4 0 99999 é ٣ \\".split()]
URL_TOKENS += [b" ", b"\r\n", b"\0", b"\t"]
RESULT = {"content": [{"type": "text", "text": "é"}]}
NEWS = {"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progressToken": 1}}
SCHEMA = {"properties": {"a": {"type": "string", "x-mcp-header": "A"}}}
DISCOVERY = {
    "supportedVersions": ["2026-07-28"],
    "capabilities": {"tools": {}},
    "_meta": {"io.modelcontextprotocol/serverInfo": {"name": "a"}},
}
GREETING = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "a"}}
TOOL = {"name": "a", "inputSchema": SCHEMA}


def response(body, status=200, kind=b"application/json"):
    head = b"HTTP/1.1 %d Words\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n"
    return head % (status, kind, len(body)) + body


def reply(number, **outcome):
    return {"jsonrpc": "2.0", "id": number, **outcome}


def a_reply(dice):
    """As JSON or as events, and ended by its length, its last chunk or the connection."""
    body, kind = json.dumps(reply(1, result=RESULT)).encode(), b"application/json"
    if dice.random() < 0.5:
        body = b": hello\n\ndata: %s\n\nevent: message\ndata: %s\n\n" % (
            json.dumps(NEWS).encode(),
            body,
        )
        kind = b"text/event-stream"
    head = b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\n" % kind
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in (body[:30], body[30:], b""))
    return dice.pick(
        response(body, 200, kind),
        head + b"Transfer-Encoding: chunked\r\n\r\n" + chunks,
        head + b"\r\n" + body,
    )


def segments(data):
    """As a socket gives them, to well past the limit on a head."""
    return [data[at : at + 1000] for at in range(0, min(len(data), 11_000), 1000)]


def test_a_reply_gives_its_result_or_a_failure_that_the_manual_names(caller, examples):
    seen = Counter()
    for dice in examples:
        whole = a_reply(dice)
        data = dice.damage(whole, TOKENS)[: dice.rarely(None, dice.randrange(len(whole)))]
        for pieces in segments(data), dice.split(data) if len(data) < 1000 else segments(data):
            outcome = json.loads(*caller("call", *pieces))
            assert data != whole or outcome == {"result": RESULT}, pieces
            seen[type(outcome)] += 1
    assert min(seen[dict], seen[str]) > len(examples) // 5, seen


@pytest.mark.parametrize("is_modern", [True, False], ids=["2026-07-28", "with a session"])
def test_so_does_well_framed_json_of_the_wrong_shape(caller, examples, is_modern):
    refusal = reply(1, error={"code": -32601, "message": "Unknown", "data": {}})
    opening = (
        [reply(1, result=DISCOVERY)] if is_modern else [refusal, reply(2, result=GREETING), {}]
    )
    pages = [reply(2, result={"tools": [TOOL], "nextCursor": "1"}), reply(3, result={"tools": []})]
    seen = Counter()
    for dice in examples:
        bodies = [json.dumps(each).encode() for each in opening + pages]
        place = dice.randrange(len(bodies))
        before, bodies[place] = bodies[place], dice.spoil((opening + pages)[place])
        outcome = json.loads(*caller("conversation", *map(response, bodies)))
        assert bodies[place] != before or outcome == {"result": [TOOL]}
        assert type(outcome) is str or all(type(tool) is dict for tool in outcome["result"]), bodies
        seen[type(outcome)] += 1
    assert min(seen[dict], seen[str]) > len(examples) // 10, seen


def test_a_listing_that_is_no_list_is_a_failure(caller):
    replies = reply(1, result=DISCOVERY), reply(2, result={"tools": {"x": 7}})
    bodies = (json.dumps(each).encode() for each in replies)
    assert caller("conversation", *map(response, bodies)) == [b'"OSError"']


def test_a_long_header_of_no_interest_costs_no_large_block(caller):
    whole = response(json.dumps(reply(1, result=RESULT)).encode())
    for size in range(6940, 6990):  # one of them ends a segment between its CR and its LF
        data = whole.replace(b"\r\n", b"\r\nSet-Cookie: %s\r\n" % (b"x" * size), 1)
        assert json.loads(*caller("call", *segments(data))) == {"result": RESULT}


def test_dial_out_takes_only_a_handshake_with_the_proof(caller, examples):
    key = base64.b64encode(bytes(16)) + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    proof, taken = base64.b64encode(hashlib.sha1(key).digest()), 0
    whole = b"HTTP/1.1 101 Go\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: %s\r\n\r\n" % proof
    for dice in examples:
        data = dice.damage(whole, TOKENS)
        pieces = dice.split(data) if len(data) < 1000 else segments(data)
        is_open = json.loads(*caller("dial", *pieces)) == {"result": True}
        assert is_open or data != whole, pieces
        assert not is_open or (data[9:12] == b"101" and proof in data), pieces
        taken += is_open
    assert 0.1 < taken / len(examples) < 0.9


def damaged_urls(examples, *urls):
    for dice in examples:
        yield dice.damage(dice.choice(urls), URL_TOKENS).decode(errors="replace")


def by_urllib(url):
    """None where urllib refuses it, or would first repair it."""
    try:
        parts = urlsplit(url.strip())
        is_plain = re.fullmatch(r"[\w.-]+|[0-9a-f:]+", parts.hostname or "", re.ASCII)
        return (parts, parts.port) if is_plain and not re.search(r"[\0- \[\]]", url) else None
    except ValueError:
        return None


def test_an_http_url_adds_no_line_to_a_request(caller, examples):
    taken = 0
    for url in damaged_urls(examples, b"http://lamp.local:81/a?SECRET", b"HTTP://[::1]/SECRET#b"):
        outcome = json.loads(*caller("http_url", url.encode()))
        if type(outcome) is str:
            assert "SECRET" not in outcome
            continue
        host, port, head = outcome
        assert re.fullmatch(r"/[!-~]* HTTP/1\.1\r\nHost: [!-~]+\r\n", head), url
        if reference := by_urllib(url):
            assert (host.lower(), port) == (reference[0].hostname, reference[1] or 80), url
            taken += 1
    assert taken > len(examples) // 10


def test_an_mqtt_url_gives_the_account_that_urllib_finds(caller, examples):
    taken = 0
    for url in damaged_urls(examples, b"mqtt://a%40b:SECRET%2F@broker:81", b"mqtt://[::1]/"):
        outcome = json.loads(*caller("mqtt_url", url.encode()))
        if type(outcome) is str:
            assert "SECRET" not in outcome
        elif not re.search("[?#]|//.*/.*@", url) and (reference := by_urllib(url)):
            parts, port = reference  # a password may hold those three, where urllib ends the host
            account = [parts.username, parts.password] if parts.netloc.rpartition("@")[0] else []
            login = [unquote_to_bytes(each).hex() for each in account if each is not None]
            usual = 8883 if parts.scheme == "mqtts" else 1883
            assert [outcome[0].lower(), *outcome[1:]] == [parts.hostname, port or usual, login], url
            taken += 1
    assert taken > len(examples) // 10
