"""The whole firmware, with damage in the files that it stores and in what strangers can send."""

import json
import socket

import pytest

from chipmcp_tools import bytecode
from chipmcp_tools.client import Address
from chipmcp_tools.finding import search
from chipmcp_tools.finding.identity import Card
from support.parts import accepted
from support.routines import DELETE, ON, SET, listed, make
from support.sim import C3_HEAP, simulator
from support.soak import FIRMWARE_TOKEN as TOKEN
from support.soak import VOLUME

ADDRESS = "127.0.19.2"  # where no other test's board answers a search
PROJECT = """
[parts.door]
type = "button"
pin = 25
[parts.lamp]
type = "switch"
pin = 27
max_on = "10h"
restore = true
[parts.valve]
type = "switch"
pin = 26
confirm = true
[routines.light]
at = "00:00"
until = "23:00"
set = "lamp"
to = { on = true }
"""
ROUTINES = {
    "hourly": {"every": "1h", "notify": "Hello", "cooldown": "2h"},
    "shut": {"when": "door == false", "until": "door == true", "set": "lamp", "to": ON},
    "morning": {"at": ["06:00"], "days": ["mon"], "set": "lamp", "to": ON | {"seconds": 5}},
}
NOON = "clock 2027-03-01T12:00:00Z"
STORED = ("state.json", "outputs.json", "wifi.json", "routines.jsonl", "routines.state")
WIFI = b'{"format": 1, "ssid": "Barn", "password": "password1"}'


def client_of(board):
    wire = board.wire(token=TOKEN)
    wire.address = Address(board.port, ADDRESS)
    return wire


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    """Afterwards it has never restarted by itself, and the valve has never opened."""
    before = [NOON, "wifi delay 0", f"wifi address {ADDRESS}"]
    folder = tmp_path_factory.mktemp("stored")
    with simulator(folder, PROJECT, token=TOKEN, heap=C3_HEAP, before=before) as sim:
        yield sim
    assert {boot["cause"] for boot in sim.events("boot")} == {"power"}
    assert not sim.events("pin", pin=26, level=1)


def test_any_arguments_make_a_routine_or_get_advice(board, examples):
    wire, made = client_of(board), 0
    for dice in examples[::10]:
        arguments = dice.twist(
            dice.choice(list(ROUTINES.values())) | {"name": "a", "paused": False}
        )
        result = wire.call(SET, **arguments if isinstance(arguments, dict) else {})
        if not result.get("isError"):
            name = result["structuredContent"]["name"]
            assert listed(wire)[name]["state"] != "broken", arguments
            accepted(wire, DELETE, name=name)
            made += 1
        assert "Traceback" not in board.console(), arguments
    assert 0 < made < len(examples) // 10


def test_only_the_query_gets_a_card(board, examples):
    """The board looks once a second, and a socket keeps few datagrams."""
    with (
        socket.socket(type=socket.SOCK_DGRAM) as stranger,
        socket.socket(type=socket.SOCK_DGRAM) as asker,
    ):
        asker.settimeout(30)
        for dice in examples[:10_000:200]:
            for _ in range(5):
                junk = dice.damage(search.QUERY, [b"\0", b"?", b"x" * 1400])
                stranger.sendto(b"" if junk == search.QUERY else junk, (ADDRESS, search.PORT))
            asker.sendto(search.QUERY, (ADDRESS, search.PORT))
            board.control("skip 1s")
            assert Card.parse(asker.recv(1000)).address == ADDRESS
        with pytest.raises(BlockingIOError):
            stranger.recv(1, socket.MSG_DONTWAIT)


def spoilt(dice, lines):
    """As bad flash or a slip in an editor would. A format's line seldom is, as it bars the rest."""
    new = [dice.spoil(json.loads(line), worse=()) for line in lines]
    if len(lines) > 1:
        new[0] = dice.rarely(lines[0], new[0])
    return b"\n".join([*new, *dice.rarely([], new[1:]), b""])


def test_it_boots_and_serves_whatever_its_files_hold(board, examples):
    wire = client_of(board)
    for name, keys in ROUTINES.items():
        make(wire, name, **keys)
    wire.call(VOLUME, volume=7)
    board.control("skip 2h 10m")
    accepted(wire, "lamp_set", on=True)
    (board.folder / "wifi.json").write_bytes(WIFI)
    whole = {name: (board.folder / name).read_bytes().splitlines() for name in STORED}

    for dice in examples[:20_000:40]:
        files = {name: spoilt(dice, lines) for name, lines in whole.items()}
        bytecode.write_files(files, board.folder)
        board.control(NOON)
        board.reboot()
        board.control("skip 30s 10s")
        assert not json.loads(wire.text("self.get_device_status")).get("safe_mode"), files
        assert not wire.call("self.routines.list").get("isError"), files
        assert "light" in listed(wire), files
        accepted(wire, "lamp_set", on=False)
        assert board.level(27) == 0, files
        assert "Traceback" not in board.console(), f"{board.console()[-3000:]}{files}"


def test_damage_costs_only_the_line_or_the_field_that_it_hits(board):
    wire, keys = client_of(board), json.dumps(ROUTINES["hourly"]).encode()
    lines = [b'{"name": "%s", "keys": %s}\n' % (name, keys) for name in (b"\x87", b"kept")]
    lines.append(b'{"name": "kept", "keys": {"every": "1s", "set": "lamp", "to": {"on": true}}}\n')
    lines.append(b'{"name": "no_quote", "keys": {5: "1h", "notify": "Hello"}}\n')
    (board.folder / "routines.jsonl").write_bytes(b'{"format":1}\n' + b"".join(lines))
    (board.folder / "routines.state").write_bytes(b'{"format":1}\n')
    (board.folder / "outputs.json").write_text('{"format": 1, "parts": {"lamp": [{}, 9e999]}}')
    board.reboot()
    make(wire, "kept", paused=True)
    header, *records = map(json.loads, (board.folder / "routines.state").read_text().splitlines())
    damaged = [record | {"state": 7, "start": ["x"], "time": 2**70} for record in records]
    (board.folder / "routines.state").write_text("\n".join(map(json.dumps, [header, *damaged])))
    board.reboot()
    assert listed(wire).keys() == {"light", "kept"} and listed(wire)["kept"]["state"] == "paused"
    accepted(wire, DELETE, name="kept")
    assert "kept" not in wire.call(DELETE, name="none")["content"][0]["text"]
    assert "Traceback" not in board.console()
