"""Forged, damaged and replayed messages to a board's receiver, and nonsense with the key."""

import contextlib
import io
import json
import socket

import pytest

from chipmcp_tools.board.channel import Channel, Messages, open_socket, upgrade
from chipmcp_tools.board.link import Lost
from chipmcp_tools.errors import UserError
from chipmcp_tools.registry import Board
from support.deploy import DEPLOY_KEY, SECRETS, TOKEN, Project, preload, status_of
from support.sim import serial_board

MKDIR = json.dumps(["mkdir", "/intruder"]).encode()
TOKENS = [b"\0\0", b"\xff\xff", b"\0\x30", b"\r\n\r\n", b"\n", bytes(16)]
PATHS = [None, 0.5, [], "", "/none", "/slot", "/a", "/a/config.json", "é\0"]
VALUES = [*PATHS, True, -1, 0, 7, 2**70, [0, 9], [9, 0, -1], {}]


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    """Afterwards it has never restarted, printed a traceback or changed a file."""
    folder = tmp_path_factory.mktemp("receiver")
    state = preload(Project(folder, secrets_toml=SECRETS), folder / "board")
    with serial_board(folder, state=state) as board:
        board.wait_ready()
        before = board.files()
        yield board
        assert status_of(board, TOKEN) == 200
        assert len(board.events("boot")) == 1
        assert "Traceback" not in board.console()
        assert board.files() == before
        assert not (state / "intruder").exists()


def answers(board, make):
    """Send make(challenge), and return how many answers come back before the board hangs up."""
    with open_socket(board.url) as link, link.makefile("rb") as stream:
        link.settimeout(30)
        data, heard = make(upgrade(link, stream, board.url)), b""
        with contextlib.suppress(ConnectionError):
            link.sendall(data)
            with contextlib.suppress(OSError):  # it may have hung up already
                link.shutdown(socket.SHUT_WR)
            while block := stream.read1():
                heard += block
    replies, count = io.BytesIO(heard), 0
    while replies.read(int.from_bytes(replies.read(2), "big")):
        count += 1
    return count


def session(key, challenge, *calls):
    """What a computer sends, without waiting for the answers."""
    nonce = bytes(range(16))
    messages, sent = Messages(key, challenge + nonce), []
    for call in (b"", *calls):
        sent.append(messages.seal(call))
        messages.seal(b"")  # the board's turn
    return [nonce, *sent]


def test_only_the_key_opens_it_and_a_recording_does_not(board):
    stat, recording = json.dumps(["stat", "/slot"]).encode(), []

    def genuine(challenge):
        recording.extend(session(DEPLOY_KEY, challenge, stat))
        return b"".join(recording)

    assert answers(board, genuine) == 2
    assert answers(board, lambda _: b"".join(recording)) == 0
    assert answers(board, lambda challenge: b"".join(session(TOKEN, challenge, MKDIR))) == 0


@pytest.mark.parametrize(("order", "answered"), [((0, 1, 3), 1), ((0, 1, 2, 2), 2), ((0, 3), 0)])
def test_a_message_out_of_turn_ends_the_connection(board, order, answered):
    def shuffled(challenge):
        sent = session(DEPLOY_KEY, challenge, b'["flush"]', MKDIR)
        return b"".join(sent[index] for index in order)

    assert answers(board, shuffled) <= answered


def test_no_damaged_call_is_obeyed(board, examples):
    for dice in examples[: len(examples) // 4]:

        def damaged(challenge, dice=dice):
            whole = data = b"".join(session(DEPLOY_KEY, challenge, MKDIR))
            while data.startswith(whole):
                data = dice.damage(whole, TOKENS)[: dice.pick(None, None, dice.randint(0, 150))]
            return data

        assert answers(board, damaged) <= 1


def test_nonsense_with_the_key_gets_an_error_and_the_connection_goes_on(board, examples):
    names = ["stat", "listdir", "read", "digest", "write", "copy", "flush", "info", "file", "", 5]
    refused = 0
    with Channel(Board("lamp", board.url), [DEPLOY_KEY]) as channel:
        for dice in examples:
            arguments = [dice.choice(PATHS), *dice.choices(VALUES, k=2)][: dice.randint(0, 3)]
            arguments += dice.pick([], [], [b"\n\xff"])
            try:
                channel.call(dice.choice(names), *arguments)
            except UserError as error:
                assert not isinstance(error, Lost), arguments
                refused += 1
        assert channel.read("slot") == b"a"
    assert 0 < refused < len(examples)


def test_a_newer_deploy_takes_over(board):
    entry = Board("lamp", board.url)
    with Channel(entry, [DEPLOY_KEY]) as first, Channel(entry, [DEPLOY_KEY]) as second:
        with pytest.raises(Lost):
            first.size("slot")
        assert second.size("slot") == 1
