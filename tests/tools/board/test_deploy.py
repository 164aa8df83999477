"""Real mpremote against the simulator's serial port."""

import json
import re
import socket
import tomllib

import pytest

from chipmcp_tools import bytecode
from chipmcp_tools.board import deploy, startup
from chipmcp_tools.errors import UserError
from chipmcp_tools.registry import Board
from chipmcp_tools.sim.flash import Image
from support.deploy import (
    SECRETS,
    TOKEN,
    Project,
    app_with,
    files_of,
    folder_layout,
    make_certificate,
    preload,
    status_of,
    tool_names,
)
from support.sim import serial_board
from support.wire import Wire


@pytest.fixture
def project(tmp_path):
    return Project(
        tmp_path, device_toml='name = "lamp"', app_py=app_with("old"), secrets_toml=SECRETS
    )


@pytest.fixture
def board(tmp_path, project):
    """A board that already runs the project."""
    with serial_board(tmp_path, state=preload(project, tmp_path / "board")) as board:
        board.wait_ready()
        yield board


def bytes_sent(output):
    return int(re.search(r"Sent ([\d,]+) of", output)[1].replace(",", ""))


def test_a_blank_board_passes_the_end_to_end_check_with_the_token_alone(tmp_path):
    project = Project(tmp_path)
    with serial_board(tmp_path) as board:
        wifi = {"CHIPMCP_WIFI_SSID": "Home", "CHIPMCP_WIFI_PASSWORD": "correct horse"}
        output = project.succeeds("deploy", "--port", board.serial, **wifi)
        token = project.succeeds("token").strip()
        host = f"127.0.0.1:{board.port}"

        entry = project.registered()["my-project"]
        assert (entry["url"], entry["token"]) == (f"http://{host}/mcp", token)
        assert output.endswith(project.succeeds("connect", "claude-code"))
        assert "correct horse" not in output + board.console()
        project.succeeds("e2e", host, "--strict", "--token", token)
        refused = project.run("e2e", host, "--strict")
        assert refused.returncode != 0
        assert "401" in refused.stdout + refused.stderr


def test_only_changes_are_sent_and_files_token_and_state_are_kept(project, board):
    (board.folder / "notes.txt").write_text("mine")
    (project.folder / "secrets.toml").unlink()
    Wire(board.port, token=TOKEN).call("self.audio_speaker.set_volume", volume=73)
    assert bytes_sent(project.succeeds("deploy", "--port", board.serial)) == 0
    assert tomllib.loads(project.read("secrets.toml")).items() >= tomllib.loads(SECRETS).items()

    project.write("helper.py", "NAME = 'new'")
    project.write(
        "app.py", "\ufeffimport helper\n" + app_with("new").replace("'new'", "helper.NAME")
    )
    assert 0 < bytes_sent(project.succeeds("deploy", "--port", board.serial)) < 20_000
    assert {"old", "new"} & tool_names(board) == {"new"}

    project.write("app.py", app_with("third"))
    assert 0 < bytes_sent(project.succeeds("deploy", "--port", board.serial)) < 20_000
    files = board.files()
    assert "third" in tool_names(board)
    assert {path: files[path] for path in files if "/" in path} == {
        path: content for path, content in files_of(project).items() if "/" in path
    }
    assert files["notes.txt"] == b"mine"
    assert json.loads(Wire(board.port, token=TOKEN).read("device://status")["text"])["volume"] == 73


def test_a_board_with_the_folders_of_version_0_1_is_upgraded(project, tmp_path):
    state = b'{"format":1,"volume":73,"brightness":8,"theme":"dark","hsv":[0,0,0],"rgb":[0,0,0]}'
    Image(tmp_path / "flash.img").install(folder_layout(project) | {"state.json": state})
    with serial_board(tmp_path, flash=tmp_path / "flash.img") as board:
        project.succeeds("deploy", "--port", board.serial)
        assert "old" in tool_names(board)
        status = Wire(board.port, token=TOKEN).read("device://status")
        assert json.loads(status["text"])["volume"] == 73
        files = board.files()
    assert {path for path in files if "/" in path or path.endswith(".old")} == {
        path.replace("a/", "b/") for path in files_of(project) if "/" in path
    }


@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:700], lambda old: old[::-1]])
def test_a_damaged_archive_is_replaced(project, tmp_path, damage):
    archive = preload(project, tmp_path / "board") / "a/modules.bin"
    archive.write_bytes(damage(archive.read_bytes()))
    with serial_board(tmp_path) as board:
        project.succeeds("deploy", "--port", board.serial)
        assert "old" in tool_names(board)


def test_a_deploy_carries_on_from_what_arrived(project, tmp_path):
    files = {path: data for path, data in files_of(project).items() if path.startswith("a/")}
    files["a/modules.bin"] = files["a/modules.bin"][:-5000]
    bytecode.write_files(files, tmp_path / "board")
    with serial_board(tmp_path) as board:
        assert bytes_sent(project.succeeds("deploy", "--port", board.serial)) == 5000
        assert "old" in tool_names(board)


def test_with_a_url_the_board_is_reached_there_alone(project, board):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        complaint = project.fails("deploy", "--port", board.serial, "--url", url)
    assert f"{url}/mcp, but this computer cannot reach it" in complaint

    url = f"http://localhost:{board.port}/mcp_server"
    output = project.succeeds("token", "--rotate", "--port", board.serial, "--url", url)
    assert f"answers at {url} " in output
    assert project.registered()["lamp"]["url"] == url


@pytest.mark.parametrize("url", ["", "localhost:80", "http://", "http://localhost:x"])
def test_a_bad_url_is_refused_before_the_port_is_opened(project, tmp_path, url):
    assert "--url must" in project.fails("deploy", "--port", tmp_path / "none", "--url", url)


def test_the_users_own_start_scripts_are_set_aside(project, board):
    (board.folder / "main.py").write_text("print('blink')")
    assert "Kept the board's earlier main.py" in project.succeeds("deploy", "--port", board.serial)
    assert [data for path, data in board.files().items() if path.endswith(".old")] == [
        b"print('blink')"
    ]
    assert "old" in tool_names(board)


@pytest.mark.parametrize("path", ["a/data.csv", "a", "slot"])
def test_a_users_file_in_the_way_is_not_touched(project, tmp_path, path):
    (tmp_path / "board" / path).parent.mkdir(parents=True)
    (tmp_path / "board" / path).write_text("mine")
    with serial_board(tmp_path) as board:
        before = board.files()
        assert "of your own" in project.fails("deploy", "--port", board.serial)
        assert board.files() == before


def test_a_refused_deploy_writes_nothing_and_the_board_goes_back_to_work(project, board, tmp_path):
    before = board.files()
    project.write("device.toml", "[pins]\nbacklight = 35")
    assert "input-only on the ESP32" in project.fails("deploy", "--port", board.serial)
    board.wait_for("ready at", count=2)
    assert "holds no project" in Project(tmp_path / "elsewhere").fails(
        "deploy", "--port", board.serial
    )
    board.wait_for("ready at", count=3)
    assert board.files() == before
    assert "old" in tool_names(board)


def test_a_board_from_a_newer_release_is_not_overwritten(project, board):
    (board.folder / "a/secrets.json").write_text('{"format": 2}')
    assert "Upgrade chipmcp" in project.fails("deploy", "--port", board.serial)
    assert board.files()["a/secrets.json"] == b'{"format": 2}'


@pytest.mark.parametrize(
    ("mpy", "version"), [(5, (1, 18, 0)), (0, (1, 29, 0)), (7, (2, 0, 0)), (0x2B06, (1, 27, 0))]
)
def test_a_micropython_that_cannot_load_the_release_is_refused(mpy, version):
    deploy.require_loadable(0x2B06, (1, 28, 0))
    with pytest.raises(UserError, match="chipmcp flash"):
        deploy.require_loadable(mpy, version)


def test_a_broken_app_is_rolled_back_unless_it_is_to_be_kept(project, board):
    before = board.files()
    project.write("app.py", "def setup(server):\n    raise ValueError('no sensor')")
    result = project.run("deploy", "--port", board.serial)
    assert result.returncode == 1
    assert 'File "app.py", line 2' in result.stdout
    assert "app.py failed: ValueError: no sensor. lamp went back" in result.stderr
    assert "old" in tool_names(board)
    assert "safe mode" not in board.console()
    assert board.files() == before

    complaint = project.fails("deploy", "--port", board.serial, "--no-rollback")
    assert "safe mode" in complaint
    assert "no sensor" in complaint
    project.write("app.py", app_with("new"))
    project.succeeds("deploy", "--port", board.serial)
    assert "new" in tool_names(board)


def test_a_board_that_never_stops_printing_does_not_hang_the_deploy(project, tmp_path):
    deaf = b"import micropython, time\nmicropython.kbd_intr(-1)\nwhile 1: print(time.sleep(0.5))"
    bytecode.write_files({"main.py": deaf}, tmp_path / "board")
    with serial_board(tmp_path) as board:
        board.wait_for("None")
        assert "no MicroPython answers" in project.fails("deploy", "--port", board.serial)


def test_a_wrong_wifi_password_is_the_reason_given(project, board):
    board.control("wifi password something else")
    assert "wrong password" in project.fails("deploy", "--port", board.serial, "--timeout", 8)


def test_rotating_replaces_the_token_everywhere_and_nothing_else(project, board):
    project.write("app.py", app_with("unfinished"))
    project.succeeds("token", "--rotate", "--port", board.serial)
    token = project.succeeds("token").strip()
    assert (status_of(board, TOKEN), status_of(board, token)) == (401, 200)
    assert project.registered()["lamp"]["token"] == token
    assert "old" in tool_names(board, token)

    project.succeeds("token", "--rotate", "--read-only", "--port", board.serial)
    reader = project.succeeds("token", "--read-only").strip()
    assert (status_of(board, reader), status_of(board, token)) == (200, 200)

    project.write("device.toml", 'name = "other"')
    assert "does not run other" in project.fails("token", "--rotate", "--port", board.serial)
    assert project.succeeds("token").strip() == token


def test_https_is_proven_with_the_users_certificate(project, tmp_path):
    make_certificate(project.folder)
    project.write("device.toml", 'name = "lamp"\n[tls]\ncert = "board.pem"\nkey = "board.key"')
    with serial_board(tmp_path, chip="esp32s3") as board:
        output = project.succeeds("deploy", "--port", board.serial)
    assert f"answers at https://127.0.0.1:{board.port}/mcp" in output
    entry = project.registered()["lamp"]
    assert entry["certificate"] == project.read("board.pem")
    assert entry["url"] == f"https://board.local:{board.port}/mcp"


def test_a_public_board_needs_no_token(project, board):
    project.write("device.toml", 'name = "lamp"\npublic = true')
    assert TOKEN not in project.succeeds("deploy", "--port", board.serial)
    assert status_of(board, None) == 200


def test_a_board_with_no_wifi_is_registered_by_its_port(project, board):
    project.write("device.toml", 'name = "lamp"\nusb_serial = true')
    project.write("secrets.toml", "")
    for _ in range(2):  # the second gets in while the port carries MCP
        output = project.succeeds("deploy", "--port", board.serial)
    assert project.registered()["lamp"]["port"] == board.serial
    assert output.endswith("gateway lamp\n")


def test_a_server_that_cannot_be_reached_is_not_called_working():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/mcp"
        with pytest.raises(UserError, match="Join the same network"):
            startup.probe(Board("lamp", url))


@pytest.mark.parametrize(
    ("answer", "host"), [("192.0.2.7", "lamp.local"), ("192.0.2.8", "192.0.2.7")]
)
def test_the_name_is_used_only_if_it_leads_to_this_board(monkeypatch, answer, host):
    monkeypatch.setattr(socket, "gethostbyname", {"lamp.local": answer}.get)
    assert startup.by_name("http://192.0.2.7:80/mcp", "lamp") == f"http://{host}:80/mcp"


@pytest.mark.parametrize(
    ("name", "chip"),
    [
        ("ESP32-PICO-D4", "esp32"),
        ("ESP32-D2WD", "esp32"),
        ("ESP32S3", "esp32s3"),
        ("ESP32-S2FN4R2", "esp32s2"),
    ],
)
def test_a_chip_is_known_under_any_boards_name_for_it(name, chip):
    assert deploy.chip_of(f"A board with PSRAM with {name}") == chip


@pytest.mark.parametrize("name", ["RP2040", "ESP32-C61", "ESP32-P4"])
def test_other_chips_are_refused(name):
    with pytest.raises(UserError, match="not supported"):
        deploy.chip_of(f"A board with {name}")
