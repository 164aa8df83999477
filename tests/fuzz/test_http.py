"""Pipelined requests, good and damaged, through a real connection object. h11 is the reference."""

import json
from collections import Counter

import h11
import pytest

from chipmcp_tools.client import strict_json

TOKENS = [
    b"\r\n",
    b"\n",
    b"\r",
    b"\r\n\r\n",
    b" ",
    b"\t",
    b":",
    b";",
    b",",
    b"\0",
    b"\x0b",
    b"\xff",
]
TOKENS += [b"0", b"1", b"-", b"+", b"_", b"0x", b"0\r\n\r\n", b"Content-Length: 3\r\n", b"\r\n "]
TOKENS += [b"Transfer-Encoding: chunked\r\n"]
OTHER_HEADERS = (
    b"Accept: application/json, text/event-stream",
    b"Accept:",
    b"User-Agent: caf\xc3\xa9 \xff",
    b"Connection: keep-alive",
    b"Connection: close",
    b"Expect: 100-continue",
    b"Content-Type: application/json; charset=utf-8",
    b"MCP-Protocol-Version: 2025-11-25",
    b"MCP-Protocol-Version: \xe9\xed\xa0\x80",
    b"MCP-Session-Id: 00",
    b"Origin: http://localhost",
)


def chunked(dice, body):
    framed = b""
    for piece in [*dice.split(body[:9]), body[9:], b""]:
        size = dice.rarely(b"%x", b"%X", b"000%x", b"%x ", b"%x;a=b", b'%x;a="b"', b"+%x", b"0x%x")
        framed += size % len(piece) + b"\r\n" + (piece and piece + b"\r\n")
    return framed + dice.rarely(b"", b"A: b\r\n", b"A:\r\nB: c\r\n", b"bad\r\n") + b"\r\n"


def requests(dice, in_chunks):
    """They share a head, as a kept client's do."""
    lines = [b"Host: localhost", b"Authorization: Bearer token", None]
    lines += dice.sample(OTHER_HEADERS, dice.pick(0, 0, 1, 2))
    dice.shuffle(lines)
    verb, path = dice.rarely(b"POST", b"GET", b"HEAD", b"OPTIONS"), dice.rarely(b"/mcp", b"/", b"*")
    opening = b"%s %s %s" % (verb, path, dice.rarely(b"HTTP/1.1", b"HTTP/1.0", b"HTTP/2.0"))
    for number in range(dice.randint(1, 3)):
        params = {"text": "x" * dice.pick(0, 9, 60)}
        message = {"jsonrpc": "2.0", "id": number, "method": "echo", "params": params}
        body = json.dumps(message).encode()
        length = dice.rarely(b" %d", b"%d", b" 0%d", b" %d ", b" +%d", b" %d,7") % len(body)
        framing = dice.rarely(b"Content-Length:", b"content-length:", b"Content-Length :") + length
        if in_chunks:
            framing = b"Transfer-Encoding: " + dice.rarely(b"chunked", b"Chunked", b"gzip, chunked")
            body = chunked(dice, body)
        head = b"\r\n".join([opening, *(line or framing for line in lines), b"", b""])
        if dice.random() < 0.5:
            yield head + body
        else:
            yield (
                head + dice.damage(body, TOKENS) if in_chunks else dice.damage(head, TOKENS) + body
            )


def as_h11_reads(data):
    """Each whole request's verb and body, up to the first that is not."""
    found = []
    # RFC 9110 lets a value keep these two, and h11 takes them for white space.
    data = data.replace(b"\x0b", b"\x01").replace(b"\x0c", b"\x01")
    while data:
        parser, verb, body = h11.Connection(h11.SERVER), None, b""
        parser.receive_data(data.removeprefix(b"\r\n"))  # which RFC 9112 asks a server to skip
        try:
            while not isinstance(event := parser.next_event(), h11.EndOfMessage):
                if not isinstance(event, h11.Request | h11.Data):
                    return found
                verb, body = verb or event.method, body + getattr(event, "data", b"")
        except h11.RemoteProtocolError:
            return found
        found.append((verb, body))
        data = parser.trailing_data[0]
    return found


def responses_in(data):
    """Each final response's status, whether it ends the connection, and its JSON."""
    found = []
    while data := data.removeprefix(b"HTTP/1.1 100 Continue\r\n\r\n"):
        parser, body = h11.Connection(h11.CLIENT), b""
        parser.send(h11.Request(method="POST", target="/", headers=[("Host", "a")]))
        parser.receive_data(data)
        head = parser.next_event()
        while isinstance(event := parser.next_event(), h11.Data):
            body += event.data
        closes = (b"connection", b"close") in list(head.headers)
        found.append((head.status_code, closes, strict_json(body) if body else None))
        if event is h11.NEED_DATA:  # a refusal of HEAD has a length and no body
            assert closes and not body
            break
        data = parser.trailing_data[0]
    return found


@pytest.mark.parametrize("in_chunks", [False, True], ids=["heads", "chunked bodies"])
def test_framing_agrees_with_h11_however_the_bytes_are_split(device, examples, in_chunks):
    statuses = Counter()
    for dice in examples:
        whole = list(requests(dice, in_chunks))
        data = b"".join(whole)
        responses = responses_in(*device("http", data))
        for pieces in whole, dice.split(data):
            assert responses_in(*device("http", *pieces)) == responses, pieces

        reference = as_h11_reads(data)
        for index, (status, closes, reply) in enumerate(responses):
            statuses[status] += 1
            assert status not in (500, 503), data
            if status < 300 or not closes:  # it was taken as a whole request
                assert index < len(reference), data
            if reply and "result" in reply:
                message = json.loads(reference[index][1])
                echoed = reply["id"], reply["result"]["params"]
                assert echoed == (message["id"], message.get("params") or {}), data
            elif reply and reply["error"]["code"] == -32700 and not closes:
                with pytest.raises(ValueError):
                    strict_json(reference[index][1])
        if not (responses and responses[-1][1]):
            assert len(responses) == len(reference), data
    assert min(statuses[200], statuses[400]) > len(examples) // 10, statuses


def test_a_trailer_may_no_more_hold_a_null_than_a_header(device):
    head = b"POST /mcp HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer token\r\n"
    data = head + b"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\nA: b\0\r\n\r\n"
    ((status, closes, _),) = responses_in(*device("http", data))
    assert (status, closes) == (400, True)
