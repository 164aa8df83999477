"""Deploys to a running board. tests/soak/test_deploys.py has the failures and the power cuts."""

import contextlib
import tomllib

import pytest

from chipmcp_tools.board.channel import Channel
from chipmcp_tools.board.slots import Slots
from chipmcp_tools.registry import Board
from support.deploy import (
    DEPLOY_KEY,
    SECRETS,
    TOKEN,
    Project,
    app_with,
    client_of,
    files_of,
    preload,
    shed_board,
    status_of,
    tool_names,
)
from support.parts import pulses
from support.relay import faulty_link
from support.sim import serial_board

PSRAM = "2m"  # which spares each deploy the measuring of its heap
BROKEN = "def setup(server):\n    raise ValueError('no sensor')\n"


def lamp(tmp_path, toml="", app=None):
    app = app or app_with("old")
    return Project(tmp_path, device_toml=f'name = "lamp"\n{toml}', app_py=app, secrets_toml=SECRETS)


def test_a_board_in_safe_mode_is_mended_and_no_secret_is_seen_on_the_way(tmp_path):
    project = lamp(tmp_path, app=BROKEN)
    with serial_board(tmp_path, state=preload(project, tmp_path / "board"), heap=PSRAM) as board:
        board.wait_ready()
        assert "safe mode" in board.console()
        project.write("app.py", app_with("new"))
        project.write("secrets.toml", SECRETS.replace("correct horse", "battery staple"))
        cut_at = dict.fromkeys([b"correct horse", b"battery staple", DEPLOY_KEY.encode()])
        with faulty_link(board.port, cut_at) as address:
            project.succeeds("deploy", "--board", f"http://{address}")
        assert "new" in tool_names(board)
        assert b"battery staple" in board.files()["b/secrets.json"]
    assert project.registered()["lamp"]["url"] == f"http://{address}/mcp"


def test_the_token_installs_nothing_and_the_key_can_be_done_without(tmp_path):
    project = lamp(tmp_path)
    with serial_board(tmp_path, state=preload(project, tmp_path / "board"), heap=PSRAM) as board:
        board.wait_ready()
        before, deploy = board.files(), ("deploy", "--board", board.url)
        project.write("secrets.toml", f'deploy_key = "{TOKEN}"')
        assert "does not have this project's deploy_key" in project.fails(*deploy)
        project.write("secrets.toml", SECRETS)
        project.write("device.toml", 'name = "lamp"\nnetwork_deploy = false')
        assert "Deploy it by cable" in project.fails(*deploy)
        assert board.files() == before

        project.succeeds("deploy", "--port", board.serial, "--no-rollback")
        assert "takes no deploys" in project.fails(*deploy)
        release = b"".join(board.files().values())
        assert DEPLOY_KEY.encode() not in release
        assert b"chipmcp-deploy/" not in release


def test_a_time_limit_holds_while_files_arrive_in_a_plain_chips_heap(tmp_path):
    project = lamp(tmp_path, '[parts]\npump = { type = "switch", pin = 26, max_on = "1s" }')
    files = {path[2:]: data for path, data in files_of(project).items() if path[:2] == "a/"}
    with serial_board(tmp_path, state=preload(project, tmp_path / "board")) as board:
        board.wait_ready()
        with Channel(Board("lamp", board.url), [DEPLOY_KEY]) as link, client_of(board) as client:
            slots = Slots(link)
            assert not client.call("pump.set", on=True).get("isError")
            for turn in range(1000):
                slots.fill(files | {"config.json": bytes([turn % 256]) * 30_000})
                if pulses(board, 26):
                    break
        assert pulses(board, 26) == [pytest.approx(1, abs=0.5)]


def test_boards_that_share_a_project_keep_who_they_are_and_go_in_turn(tmp_path):
    project = lamp(tmp_path)
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(
            shed_board(tmp_path / "1", state=preload(project, tmp_path / "1/board"), heap=PSRAM)
        )
        second = stack.enter_context(shed_board(tmp_path / "2", heap=PSRAM))
        project.succeeds("deploy", "--port", second.serial, "--name", "porch")
        own = tomllib.loads(project.read("boards/porch/secrets.toml"))
        assert not {own["token"], own["deploy_key"], own["setup_password"]} & set(
            tomllib.loads(SECRETS).values()
        )

        project.write("app.py", app_with("new"))
        project.succeeds("deploy", "--board", first.url, "--board", "porch")
        assert "new" in tool_names(first) & tool_names(second, own["token"])
        assert status_of(second, TOKEN) == 401
        assert {name: entry["url"] for name, entry in project.registered().items()} == {
            "lamp": first.url,
            "porch": second.url,
        }
        assert "--board porch --board lamp" in project.fails("deploy")

        project.write("app.py", BROKEN)
        boots = first.events("boot")
        complaint = project.fails("deploy", "--board", "porch", "--board", "lamp")
        assert "porch went back" in complaint
        assert "Not deployed to: lamp" in complaint
        assert first.events("boot") == boots

        project.succeeds("token", "--rotate", "--board", "porch")
        token = project.succeeds("token", "--board", "porch").strip()
        assert (status_of(second, own["token"]), status_of(second, token)) == (401, 200)
        assert project.read("secrets.toml") == SECRETS


def test_a_board_whose_deploy_by_cable_was_killed_goes_back_to_work(tmp_path):
    project = lamp(tmp_path)
    with serial_board(tmp_path, state=preload(project, tmp_path / "board"), heap=PSRAM) as board:
        board.wait_ready()
        project.write("device.toml", 'name = "other"')  # so that it stops to ask
        with project.start("deploy", "--port", board.serial, PYTHONUNBUFFERED="1") as running:
            assert "Found" in running.stdout.readline()
            running.kill()
        board.control("watchdog 100")
        board.wait_event("boot", cause="watchdog")
        board.control("watchdog 1")
        board.wait_ready()
        assert "old" in tool_names(board)
