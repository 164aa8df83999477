"""A whole conversation over MQTT, with damage from the broker or from one of its clients."""

import json

from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers

BOARD = b"parsers/chipmcp/parsers"
TOKENS = [b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\x30", b"\x26", b"\x80", b"/", b"+", b"#"]
GREETING = {"jsonrpc": "2.0", "id": 1, "method": "initialize"}
GREETING["params"] = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {}}
CALL = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "echo"}}
READ = {"jsonrpc": "2.0", "id": 3, "method": "resources/read", "params": {"uri": "a://b"}}
FAREWELL = {"jsonrpc": "2.0", "method": "notifications/disconnected"}
LAST_CALL = CALL | {"id": "last"}


def packet(first, body):
    return bytes([first]) + VariableByteIntegers.encode(len(body)) + body


def own(kind, *pairs):
    properties = Properties(kind)
    properties.UserProperty = list(pairs)
    return properties.pack()


def message(topic, client, data, deadline="none"):
    pairs = ("MCP-MQTT-CLIENT-ID", client), ("CHIPMCP-DEADLINE", deadline)
    start = len(topic).to_bytes(2, "big") + topic + own(PacketTypes.PUBLISH, *pairs)
    return packet(0x30, start + (data if isinstance(data, bytes) else json.dumps(data).encode()))


def greeting(client, data=GREETING):
    return message(b"$mcp-server/" + BOARD, client, data)


def call(client, data, deadline="none"):
    return message(b"$mcp-rpc/%s/%s" % (client.encode(), BOARD), client, data, deadline)


OPENING = [
    packet(0x20, b"\0\0" + own(PacketTypes.CONNACK, ("MCP-SERVER-NAME", "chipmcp/parsers"))),
    packet(0x90, b"\0\1\0\0"),
    packet(0x40, b"\0\3"),
    greeting("good"),
]


def test_no_client_can_cost_another_its_conversation(device, examples):
    """The broker passes on only whole packets, whose topics and properties are valid text."""
    for dice in examples:
        name = dice.damage(b"other", TOKENS).decode(errors="ignore").replace("\0", "")
        deadline = dice.damage(b"0000012345", TOKENS).decode(errors="ignore").replace("\0", "")
        first = dice.pick(GREETING, GREETING, READ)
        packets = [
            greeting(name, dice.pick(first, dice.spoil(first))),
            call(name, dice.spoil(dice.pick(CALL, GREETING, FAREWELL, [CALL, READ])), deadline),
            message(b"$mcp-client/presence/" + name.encode(), name, dice.spoil(FAREWELL)),
        ]
        data = b"".join([*OPENING, *dice.sample(packets, 3), *packets, call("good", LAST_CALL)])
        sent, failure = device("broker", *(data[at : at + 700] for at in range(0, len(data), 700)))
        assert failure == b"OSError('it hung up',)", (failure, packets)
        assert b'"id":"last","result"' in sent, packets


def test_a_broker_that_sends_nonsense_is_given_up_with_a_reason(device, examples):
    served = 0
    for dice in examples:
        packets = [*OPENING, call("good", LAST_CALL), packet(0xE0, b"\x8b")]
        place = dice.randrange(len(packets))
        packets[place] = dice.damage(packets[place], TOKENS)
        sent, failure = device("broker", *dice.split(b"".join(packets)))
        assert failure.startswith((b"OSError('it ", b"ValueError('it ", b'OSError("it')), packets
        served += b'"id":"last","result"' in sent
    assert 0.1 < served / len(examples) < 0.9
