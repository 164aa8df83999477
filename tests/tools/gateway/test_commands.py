"""`chipmcp boards`, `tools`, `call`, `read` and `watch`."""

import json
import os
import pty
import signal
import subprocess

import pytest

from chipmcp_tools.program import free_port
from support.gateway import CHIPMCP, TOKEN, User, lamp, url_of
from support.sim import simulator
from support.wire import Wire, eventually


@pytest.fixture(scope="module")
def hall():
    with lamp("hall", TOKEN) as board:
        yield board


@pytest.fixture
def user(tmp_path, hall):
    user = User(tmp_path)
    user.output("boards", "add", "hall", f"http://user:{TOKEN}@127.0.0.1:{hall.port}")
    return user


def test_boards_are_listed_and_removed_and_the_token_is_never_shown(user, hall):
    row = {"name": "hall", "kind": "http", "address": url_of(hall), "has_token": True}
    row["unique_id"] = None
    assert json.loads(user.output("boards", "list", "--json")) == [row]
    assert TOKEN not in user.output("boards", "list")
    assert "--force" in user.complaint("boards", "add", "HALL", "lamp.local")
    assert "--env" in user.complaint("boards", "add", "shed", "lamp.local", "--env", "A=b")
    user.output("boards", "remove", "Hall")
    assert "no board is named" in user.complaint("boards", "remove", "hall")
    assert "boards add" in user.complaint("tools")


def test_tools_lists_what_it_can_reach_and_fails_for_the_rest(user):
    assert "level=0..100  Percent" in user.output("tools")
    user.output("boards", "add", "attic", free_port())
    done = user.run("tools", "--json")
    assert done.returncode == 1 and "attic is offline" in done.stderr
    assert "hall_lamp_set" in [tool["name"] for tool in json.loads(done.stdout)]
    assert '"level":5' in user.output("call", "hall_lamp_set", "level=5")


def test_call_types_its_arguments_by_the_schema(user):
    result = json.loads(
        user.output("call", "echo", "text=7=a", "Flag=True", "numbers=[1]", "--json")
    )
    arguments = {"text": "7=a", "flag": True, "numbers": [1]}
    assert result["structuredContent"]["arguments"] == arguments
    assert "It takes: text, flag, numbers" in user.complaint("call", "echo", "txet=a")


def test_failures_exit_with_1_and_a_boards_text_stays_text(user, hall):
    assert user.complaint("call", "overheat") == "Too hot \ufffd[31m\n"
    assert "not found" in user.complaint("read", "lamp://nothing").lower()
    complaint = user.complaint("call", "echo", "-b", f"http://u:wrong-key@127.0.0.1:{hall.port}")
    assert "refused the token" in complaint and "wrong-key" not in complaint


def test_progress_goes_to_stderr(user):
    done = user.run("call", "fade")
    assert done.stdout == "faded\n"
    assert done.stderr == "warning: fading\n[33%] step\n[67%] step\n[100%] step\n"


def test_only_a_person_or_yes_answers_a_question(user):
    assert user.complaint("call", "water") == "cannot ask\n"
    assert json.loads(user.output("call", "water", "--yes"))["content"] == {"sure": True}
    keyboard, terminal = pty.openpty()
    with open(keyboard), open(terminal):
        os.write(keyboard, b"n\n")
        done = user.run("call", "water", stdin=terminal)
    assert "Water the basil?" in done.stderr
    assert json.loads(done.stdout)["content"] == {"sure": False}


def test_read_writes_bytes_as_they_are(user):
    assert user.run("read", "lamp://photo", text=False).stdout == b"\x89PNG\x00\xff"


def test_watch_follows_a_board_across_a_restart(tmp_path):
    def levels():
        lines = [line for line in watch.printed().splitlines() if line.startswith("{")]
        return [json.loads(json.loads(line)["contents"][0]["text"])["level"] for line in lines]

    with lamp("hall") as board:
        with User(tmp_path).running("watch", "lamp://state", "-b", board.port, "--json") as watch:
            eventually(lambda: levels() == [0], 60)
            Wire(board.port).call("lamp.set", level=7)
            eventually(lambda: levels() == [0, 7])
            board.process.kill()
            eventually(lambda: "is offline" in watch.printed(), 30)
            with lamp("hall", port=board.port):
                eventually(lambda: levels() == [0, 7, 0], 30)
                watch.send_signal(signal.SIGINT)
                assert watch.wait(30) == 0 and "Traceback" not in watch.printed()


def test_https_needs_a_certificate_that_was_registered(tmp_path):
    user = User(tmp_path)
    subject = "-subj /CN=board -addext subjectAltName=IP:127.0.0.1"
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -out c -keyout k"
    )
    subprocess.run(f"{command} {subject}".split(), cwd=tmp_path, check=True, capture_output=True)
    files = {f"{name}.pem": (tmp_path / name).read_text() for name in "ck"}
    with simulator(tmp_path, '[tls]\ncert = "c.pem"\nkey = "k.pem"', files=files) as sim:
        url = f"https://127.0.0.1:{sim.port}"
        assert "certificate is not trusted" in user.complaint("tools", url)
        assert "no PEM" in user.complaint(
            "boards", "add", "a", url, "--certificate", tmp_path / "k"
        )
        user.output("boards", "add", "a", url, "--certificate", tmp_path / "c")
        assert user.output("call", "self.screen.set_hsv", "HSV=[180,50,80]") == "true\n"


@pytest.mark.parametrize("command", [["tools"], ["call", "echo", "text=a"]])
def test_a_reader_that_leaves_early_causes_no_traceback(user, command):
    reader, writer = os.pipe()
    os.close(reader)  # as `head` does
    with open(writer, "wb") as pipe:
        done = subprocess.run(
            [*CHIPMCP, *command], stdout=pipe, stderr=subprocess.PIPE, env=user.env, timeout=60
        )
    assert (done.returncode, done.stderr) == (1, b"")
