"""The parsers on bytes alone. CHIPMCP_FUZZ_EXAMPLES sets how many inputs each property gets."""

import asyncio
import io
import itertools
import json
import random
import runpy
import subprocess

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from websockets.frames import Frame, Opcode
from websockets.streams import StreamReader

from chipmcp import McpError
from chipmcp.base.codec import decode
from chipmcp.serial.caller import Caller
from chipmcp.serial.frames import ACK, DAMAGED, HELLO, LAST, PART, Frames
from chipmcp.transport.collector import Collector
from chipmcp.websocket.frames import frame
from chipmcp_tools import program
from support.transports import ANYWHERE, EXAMPLES, cuts, seeded, split

pytestmark = pytest.mark.timeout(max(180, EXAMPLES // 20))

REPLAY = ANYWHERE.with_name("replay.py")
LIMIT, outcomes = map(runpy.run_path(str(REPLAY)).get, ("LIMIT", "outcomes"))


def soup(*tokens):
    return st.lists(st.sampled_from(tokens) | st.binary(max_size=6), max_size=40).map(b"".join)


@seeded
@given(soup(b"\n", b"\r\n", b" ", b"\xef\xbb\xbf", b"{}", b"x" * 150), cuts)
def test_lines_agree_with_split(data, sizes):
    expected = []
    for line in data.split(b"\n")[:-1]:
        if len(line) > LIMIT:
            expected.append(["dropped", line[:128].hex()])
        elif (line := line.removeprefix(b"\xef\xbb\xbf")).strip():
            expected.append(line.hex())
    assert outcomes("lines", split(data, sizes)) == expected


@st.composite
def conversations(draw):
    """What the `websockets` library sends, and what it means."""
    data, meaning = b"", []
    kind = draw(st.sampled_from([Opcode.TEXT, Opcode.BINARY]))
    for fragments in draw(st.lists(st.lists(st.binary(max_size=130), min_size=1, max_size=3))):
        for index, fragment in enumerate(fragments):
            if draw(st.booleans()):
                data += Frame(Opcode.PING, fragment[:125]).serialize(mask=True)
                meaning.append([9, fragment[:125].hex()])
            opcode, last = Opcode.CONT if index else kind, index == len(fragments) - 1
            data += Frame(opcode, fragment, last).serialize(mask=True)
        meaning.append([kind, b"".join(fragments).hex()])
    return data, meaning


@seeded
@given(conversations(), cuts)
def test_websocket_frames_of_another_implementation_are_read(conversation, sizes):
    assert outcomes("websocket", split(conversation[0], sizes)) == conversation[1]


@seeded
@given(soup(b"\x81\x81", b"\x01\x82", b"\x80\x80", b"\x89\x81", b"\x82\xfe\0", b"\0" * 4), cuts)
def test_any_bytes_give_websocket_the_same_outcome_however_split(data, sizes):
    assert outcomes("websocket", split(data, sizes)) == outcomes("websocket", [data])


@pytest.mark.parametrize("second", [0x7E, 0xFD, 0xFE, 0xFF])
def test_a_whole_text_frame_at_once_is_read_as_it_is_byte_by_byte(second):
    for size in range(120, LIMIT + 20):
        data = bytes((0x81, second)) + (size - 8).to_bytes(2, "big") + b"k" * (size - 4)
        assert outcomes("websocket", [data]) == outcomes("websocket", split(data, [1]))


@pytest.mark.parametrize("masks", [False, True])
@pytest.mark.parametrize("size", [0, 125, 126, 65535, 65536])
def test_our_websocket_frames_are_read_by_another_implementation(size, masks):
    payload, reader = random.Random(size).randbytes(size), StreamReader()
    reader.feed_data(frame(0x82, payload, masks))
    with pytest.raises(StopIteration) as done:
        next(Frame.parse(reader.read_exact, mask=masks))
    assert done.value.value == Frame(Opcode.BINARY, payload)


printable = st.text(st.characters(min_codepoint=32, codec="utf-8"), max_size=40).map(str.encode)
noise = soup(b"\r\n", b"rst:0x1", b"x" * 800).map(lambda data: data.replace(b"\x1e", b""))


def wrapped(payloads):
    sender = Frames()
    frames = [(HELLO, b"1")] + [((PART, LAST)[len(each) % 2], each) for each in payloads]
    return [sender.wrap(*each) for each in frames], [[a.hex(), b.hex()] for a, b in frames]


@seeded
@given(st.lists(printable, max_size=6), noise, st.booleans(), cuts)
def test_serial_frames_survive_noise_between_them(payloads, between, cooked, sizes):
    lines, meaning = wrapped(payloads)
    data = between + between.join(lines)
    data = data.replace(b"\n", b"\r\n") if cooked else data
    assert outcomes("serial", split(data, sizes)) == meaning


def run_together(first, second):
    """The one loss that a chained CRC cannot see, and that the caller must."""
    return first[:-9] + second[2:]


@pytest.mark.parametrize("first", [(ACK, b""), (PART, b" " * 1300)], ids=["ack", "part"])
def test_two_frames_that_run_together_end_the_conversation(first):
    async def listen():
        board, line = Frames(), asyncio.StreamReader()
        caller = Caller(line, io.BytesIO(), 16384)
        caller.nonce = b"1"
        line.feed_data(board.wrap(HELLO, b"1 16384") + board.wrap(LAST, b"[1]"))
        line.feed_data(run_together(board.wrap(*first), board.wrap(LAST, b"[2]")))
        line.feed_data(board.wrap(LAST, b"[3]"))
        return [await caller.receive(), await caller.receive()]

    assert asyncio.run(listen()) == [b"[1]", None]


@seeded
@given(st.lists(printable, max_size=6), st.data(), soup(b"\n\x1e", b"\n"), cuts)
def test_a_damaged_serial_stream_gives_only_what_was_sent(payloads, choices, junk, sizes):
    lines, meaning = wrapped(payloads)
    data = b"".join(lines)
    start = choices.draw(st.integers(0, len(data)))
    data = data[:start] + junk + data[start + choices.draw(st.integers(0, 60)) :]
    found = outcomes("serial", split(data, sizes))
    assert found == outcomes("serial", [data])
    assume(not any(run_together(*pair) in data for pair in itertools.pairwise(lines)))
    believed = found[: (found + [[DAMAGED.hex(), ""]]).index([DAMAGED.hex(), ""])]
    assert believed == meaning[: len(believed)]


@seeded
@given(soup(b"data: ", b"data:{}", b"event: a", b"id: 7", b":", b"\n", b"\r", b"\r\n"), cuts)
def test_any_bytes_give_the_same_events_however_split(data, sizes):
    assert outcomes("events", split(data, sizes)) == outcomes("events", [data])


def test_events_as_the_standard_has_them():
    stream = (
        b"\xef\xbb\xbfdata: a\r\ndata:b\r\n\r\n: ping\n\nevent: x\ndata: c\n\ndata:\n\ndata: d\r\r"
    )
    assert outcomes("events", [stream]) == [b"a\nb".hex(), b"d".hex()]


tricky = st.lists(st.sampled_from(["\\", '"', "\n", "é", "😀", "\\ud83d", "u", "x" * 61]))
long_texts = st.builds(lambda parts, times: "".join(parts) * times, tricky, st.integers(1, 40))
values = st.recursive(
    long_texts | st.integers(-99, 99) | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(long_texts, inner, max_size=3),
    max_leaves=5,
)


def in_pieces(data, sizes):
    collector = Collector(1 << 24)
    for piece in split(data, sizes):
        collector.add(piece)
    return collector.take(b"")


@seeded
@given(values, st.booleans(), cuts)
def test_long_strings_are_decoded_as_json_has_them(value, escaped, sizes):
    data = json.dumps(value, ensure_ascii=escaped).encode()
    assert decode(in_pieces(data, sizes), 16) == value


@seeded
@given(
    values,
    st.data(),
    st.sampled_from([b'"', b"\\", b"\n", b"\x1f", b"\xff", b"\xed\xa0\x80", b","]),
)
def test_a_damaged_long_message_is_refused_when_json_refuses_it(value, choices, junk):
    data = json.dumps([value], ensure_ascii=False).encode()
    at = choices.draw(st.integers(0, len(data)))
    data = data[:at] + junk + data[at:]
    try:
        json.loads(data.decode())
    except ValueError:
        with pytest.raises(McpError):
            decode(data, 16)
    else:
        assert type(decode(data, 16)) is list


@pytest.mark.parametrize(
    ("within", "past", "complaint"),
    [
        (b"[" * 16 + b"]" * 16, b'[{"a":' * 4000 + b"1" + b"}]" * 4000, "nesting .16"),
        (b"9" * 63, b"9" * 16000, "64 digits"),
    ],
    ids=["nesting", "digits"],
)
def test_a_long_message_is_held_to_the_limits(within, past, complaint):
    assert decode(b" " * 2000 + within, 16) == json.loads(within)
    with pytest.raises(McpError, match=complaint):
        decode(past, 16)


def test_micropython_reads_every_input_as_cpython_does(tmp_path):
    chance, cases = random.Random(5), []
    for _ in range(EXAMPLES):
        payloads = [chance.randbytes(chance.randrange(140)) for _ in range(3)]
        lines = [each.hex().encode() for each in payloads]
        text = "".join(chance.choices(["\\", '"', "é", "😀", "\n", "abc"], k=chance.randrange(900)))
        for kind, data in {
            "websocket": b"".join(map(frame, (0x02, 0x00, 0x80), payloads, [True] * 3)),
            "serial": b"".join(wrapped(lines)[0]),
            "lines": b"\r\n".join(payloads + lines),
            "events": b"".join(b"data: %s\r\n\n" % line for line in lines),
            "json": json.dumps([text], ensure_ascii=chance.random() < 0.5).encode(),
        }.items():
            if chance.random() < 0.5:
                at = chance.randrange(len(data))
                data = data[:at] + chance.randbytes(1) + data[at + 1 :]
            cases.append((kind, split(data, [chance.randint(1, 200) for _ in range(4)])))
    with (tmp_path / "cases").open("w") as file:
        for kind, pieces in cases:
            print(kind, *(piece.hex() for piece in pieces), file=file)
    command = program.prepare(REPLAY, tmp_path, "400k")  # so that no text is refused for its size
    printed = subprocess.check_output(command, cwd=tmp_path, env=program.environment(tmp_path))
    assert list(map(json.loads, printed.splitlines())) == [outcomes(*case) for case in cases]
