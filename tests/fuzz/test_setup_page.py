"""The set-up page's form, its HTTP and its DNS. urllib and h11 are the references."""

import json
import re
from collections import Counter
from urllib.parse import parse_qsl, urlencode

import h11

FORM_TOKENS = [b"%", b"%00", b"%0A", b"%FF", b"% 1", b"&", b"=", b"+", b"&other=x"]
HTTP_TOKENS = [b"\r\n", b"\n", b"\0", b"\xff", b"9", b" ", b":", b"a" * 1600]
HTTP_TOKENS += [b"Transfer-Encoding: chunked\r\n", b"Origin: http://other.example\r\n"]


def a_form(dice):
    name, password = (
        "".join(dice.choices("abc XYZ09&=+%<\"'\\/é☕😀", k=dice.choice(lengths)))
        for lengths in ((0, 1, 5, 9, 20, 33), (0, 7, 8, 12, 30, 65))
    )
    picked = {"ssid": name.encode().hex(), "other": ""}
    fields = dice.choice((picked, {"other": name}, picked | {"other": "typed"}))
    body = urlencode(fields | {"password": password}).encode()
    return dice.damage(body, FORM_TOKENS)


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


def test_the_form_gives_what_was_typed_or_says_what_is_wrong(firmware, examples):
    taken = 0
    for dice in examples:
        body = a_form(dice)
        outcome = json.loads(*firmware("form", body))
        if isinstance(outcome, list):
            assert outcome == meaning(body), body
            taken += 1
        else:
            is_misspelt = re.search(rb"%(?![0-9A-Fa-f]{2})", body)
            assert outcome.endswith(".") and (is_misspelt or not meaning(body)), body
    assert 0.1 < taken / len(examples) < 0.9


def test_only_a_whole_post_names_a_network_however_the_bytes_are_split(firmware, examples):
    body, statuses = b"ssid=4261726e&other=&password=password1", Counter()
    head = b"%s / HTTP/1.1\r\nHost: 192.168.4.1\r\nContent-Length: %d\r\n\r\n"
    for dice in examples:
        data = dice.damage(head % (dice.pick(b"POST", b"POST", b"GET"), len(body)), HTTP_TOKENS)
        data += body[: dice.rarely(None, 0, -1)]
        response, wanted = firmware("setup_page", data)
        in_pieces = firmware("setup_page", *dice.split(data))
        assert in_pieces[1] == wanted and in_pieces[0][:10] == response[:10], data  # 400 or 431
        statuses[response[9:12]] += 1
        if json.loads(wanted):
            parser = h11.Connection(h11.SERVER)
            parser.receive_data(re.sub(rb"[\x0b\x0c]", b"\1", data.removeprefix(b"\r\n")))
            request, content, end = (parser.next_event() for _ in range(3))
            assert request.method == b"POST" and isinstance(end, h11.EndOfMessage), data
            assert b"origin" not in dict(request.headers), data
            assert [text.encode().hex() for text in json.loads(wanted)] == meaning(content.data)
    assert min(statuses[each] for each in (b"200", b"303", b"400")) > len(examples) // 20, statuses


def test_dns_answers_only_questions_and_only_with_the_boards_address(firmware, examples):
    header, name = b"id\1\0\0\1\0\0\0\0\0\0", b"\3www\7example\0"
    ipv4, ipv6 = name + b"\0\1\0\1", name + b"\0\x1c\0\1"
    record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + bytes((192, 168, 4, 1))
    assert firmware("dns", header + ipv4) == [b"id\x85\x80\0\1\0\1\0\0\0\0" + ipv4 + record]
    assert firmware("dns", header + ipv6) == [b"id\x85\x80\0\1\0\0\0\0\0\0" + ipv6]
    assert firmware("dns", b"id\x85" + header[3:] + ipv4) == [b""]
    for dice in examples:
        query = dice.damage(header + ipv4, [b"\0", b"\xc0\x0c", b"?"])[: dice.rarely(None, 3, 14)]
        if reply := firmware("dns", query)[0]:
            assert reply[:2] == query[:2] and query[12:].startswith(reply[12:].removesuffix(record))
