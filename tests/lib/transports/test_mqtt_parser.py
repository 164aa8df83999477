"""MQTT's parsers on bytes alone, against paho. CHIPMCP_FUZZ_EXAMPLES sets how many inputs."""

import json
import random
import runpy
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers

from chipmcp.mqtt.connection import OVERHEAD, Parser, varint
from chipmcp.mqtt.packets import read_properties
from chipmcp_tools import program
from support.transports import ANYWHERE, EXAMPLES, cuts, seeded, split

pytestmark = pytest.mark.timeout(max(180, EXAMPLES // 20))

REPLAY = ANYWHERE.with_name("replay.py")
outcomes = runpy.run_path(str(REPLAY))["outcomes"]
LARGEST = 1000 + OVERHEAD  # with the limit that `outcomes` gives the parser

sizes = st.sampled_from([0, 1, 127, 128, 640, 641, 1300, 1301, LARGEST, LARGEST + 1, 16384])
words = st.text("abc-é/", max_size=20)
VALUES = {
    "SessionExpiryInterval": st.integers(0, 2**32 - 1),
    "AssignedClientIdentifier": words,
    "ServerKeepAlive": st.integers(0, 65535),
    "AuthenticationData": st.binary(max_size=200),
    "ReasonString": words,
    "ReceiveMaximum": st.integers(1, 65535),
    "TopicAliasMaximum": st.integers(0, 65535),
    "MaximumQoS": st.integers(0, 1),
    "RetainAvailable": st.integers(0, 1),
    "MaximumPacketSize": st.integers(1, 268435455),
    "WildcardSubscriptionAvailable": st.integers(0, 1),
    "SubscriptionIdentifierAvailable": st.integers(0, 1),
    "SharedSubscriptionAvailable": st.integers(0, 1),
}


def framed(first, body):
    return bytes((first,)) + VariableByteIntegers.encode(len(body)) + body


@seeded
@given(st.integers(0, 268435455))
def test_sizes_are_written_as_paho_writes_them(size):
    assert varint(size) == VariableByteIntegers.encode(size)


@seeded
@given(st.lists(st.tuples(st.integers(0, 255), sizes | st.integers(0, 2000)), max_size=4), cuts)
def test_packets_come_out_whole_or_with_their_start_however_split(shapes, pieces):
    packets = [(first, random.Random(size).randbytes(size)) for first, size in shapes]
    expected = [
        [first, (body if len(body) <= LARGEST else body[:OVERHEAD]).hex(), len(body)]
        for first, body in packets
    ]
    data = b"".join(framed(*packet) for packet in packets)
    assert outcomes("mqtt", split(data, pieces)) == expected


@seeded
@given(st.lists(st.sampled_from([b"\x30", b"\xff\xff", b"x" * 700]) | st.binary(max_size=4)), cuts)
def test_any_bytes_give_the_same_outcome_however_split(soup, pieces):
    data = b"".join(soup)
    assert outcomes("mqtt", split(data, pieces)) == outcomes("mqtt", [data])


def test_a_huge_packet_is_never_held_and_a_size_of_five_bytes_is_refused():
    parser = Parser(1000)
    assert parser.next(b"\x30\xff\xff\xff\x7f" + bytes(999)) == (0x30, bytes(OVERHEAD), 268435455)
    assert not any(parser.next(bytes(1000)) or parser.data for _ in range(100))
    assert outcomes("mqtt", [b"\x30\xff\xff\xff\xff\x01"]) == ["malformed"]


@seeded
@given(st.fixed_dictionaries({}, optional=VALUES), st.dictionaries(words, words, max_size=3))
def test_pahos_properties_are_read(values, own):
    properties, expected = Properties(PacketTypes.CONNACK), {}
    for name, value in values.items():
        setattr(properties, name, value)
        key = properties.getIdentFromName(name)
        expected[key] = value.encode() if isinstance(value, str) else value
    for name, value in own.items():
        properties.UserProperty = name, value
        expected[name.encode()] = value.encode()
    data = bytes(properties.pack())
    assert read_properties(b"??" + data + b"payload", 2) == (expected, 2 + len(data))


def test_micropython_reads_damaged_input_as_cpython_does(tmp_path):
    chance, cases = random.Random(17), []
    properties = Properties(PacketTypes.PUBLISH)
    properties.MessageExpiryInterval, properties.ContentType = 9, "application/json"
    properties.UserProperty = [("MCP-COMPONENT-TYPE", "mcp-client"), ("é", "")]
    for _ in range(EXAMPLES):
        bodies = [chance.randbytes(chance.choice((0, 90, 1400, 2000))) for _ in range(3)]
        packets = b"".join(framed(0x30, body) for body in bodies)
        for kind, data in ("mqtt", packets), ("properties", bytes(properties.pack())):
            for _ in range(chance.randrange(4)):
                at = chance.randrange(min(len(data), 100))
                data = data[:at] + chance.randbytes(chance.randint(1, 3)) + data[at + 1 :]
            cases.append((kind, split(data, [chance.randint(1, 1000) for _ in range(4)])))
    lines = (" ".join([kind, *(piece.hex() for piece in pieces)]) for kind, pieces in cases)
    (tmp_path / "cases").write_text("\n".join(lines))
    command = program.prepare(REPLAY, tmp_path, "1M")  # for the cases, which are written in hex
    printed = subprocess.check_output(command, cwd=tmp_path, env=program.environment(tmp_path))
    assert list(map(json.loads, printed.splitlines())) == [outcomes(*case) for case in cases]
