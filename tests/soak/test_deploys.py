"""One deploy by cable, then many over the network. Whatever befalls them, the cable stays out."""

import json
import re
import time

import pytest

from chipmcp_tools.sim.flash import Image
from support.deploy import (
    SECRETS,
    WIFI,
    Project,
    app_with,
    client_of,
    make_certificate,
    preload,
    shed_board,
    tool_names,
)
from support.soak import LONG, VOLUME

OTHERS = {"routines.json": b"{}", "history/1": b"\1\2", "notes.txt": b"mine"}
CRASHES = "def setup(server):\n    raise ValueError('no sensor')\n"
RESETS = "import machine\ndef setup(server):\n    machine.reset()\n"
HANGS = "def setup(server):\n    while True:\n        __import__('time').sleep(1)\n"
LATER = """\
import asyncio, machine, time

async def later():
    await asyncio.sleep(3)
    %s

def setup(server):
    asyncio.create_task(later())
"""


class Shed:
    """Each method is one deploy over the network."""

    def __init__(self, project, board):
        self.project, self.board = project, board
        self.token = project.succeeds("token").strip()
        self.serving, self.apps = "v0", {"v0": project.read("app.py")}

    def new_app(self, filler=0):
        tool = f"v{len(self.apps)}"
        self.apps[tool] = app_with(tool) + f"def unused(): return {tool * filler!r}"
        self.project.write("app.py", self.apps[tool])
        return tool

    def check(self, *allowed):
        """The board serves one of these, outside safe mode and with its settings."""

        def settled():
            try:
                return tool_names(self.board, self.token).intersection(allowed or [self.serving])
            except (OSError, AssertionError):
                time.sleep(0.2)

        (self.serving,) = self.board.until(settled, 120)
        with client_of(self.board, self.token) as client:
            status = json.loads(client.read("device://status")["text"])
        assert (status["volume"], status.get("safe_mode")) == (73, None)

    def good(self):
        tool = self.new_app()
        self.project.succeeds("deploy", "--board", "shed")
        self.check(tool)

    def one_line(self):
        self.project.write("app.py", self.apps[self.serving])
        self.project.write("device.toml", f'name = "shed"\nhosts = ["n{len(self.apps)}.example"]')
        output = self.project.succeeds("deploy")  # no board is on USB
        assert 0 < int(re.search(r"Sent ([\d,]+) of", output)[1].replace(",", "")) < 1000
        self.check()

    def bad(self, app, reason, *options):
        self.project.write("app.py", app)
        result = self.project.run("deploy", "--board", "shed", *options)
        assert result.returncode == 1, result.stdout
        assert reason in result.stderr
        assert "shed went back" in result.stderr
        self.check()
        return result.stdout

    def crash(self):
        assert 'File "app.py", line 2' in self.bad(CRASHES, "ValueError: no sensor")

    def reset(self):
        self.bad(RESETS, "it reset the board")

    def late_reset(self):
        self.bad(LATER % "machine.reset()", "it reset the board", "--trial", 8)

    def hang(self):
        self.bad(HANGS, "it hung")

    def late_hang(self):
        self.bad(LATER % "while True: time.sleep(1)", "it hung", "--trial", 8)

    def wrong_password(self):
        secrets = self.project.read("secrets.toml")
        changed = secrets.replace("correct horse", "wrong horse").replace(self.token, "f" * 32)
        self.project.write("secrets.toml", changed)
        self.new_app()
        self.bad(self.project.read("app.py"), "wrong password", "--timeout", 5)
        self.project.write("secrets.toml", secrets)
        assert self.project.registered()["shed"]["token"] == self.token

    def new_token(self):
        self.project.succeeds("token", "--rotate")
        self.token = self.project.succeeds("token").strip()
        self.check()

    def disturbed(self, cue, disturb, may_be_kept=False):
        """`disturb` gets the running command once that has printed the `cue`."""
        tool = self.new_app(filler=300)
        arguments = "deploy", "--board", "shed", "--trial", 4, "--timeout", 20
        with self.project.start(*arguments, PYTHONUNBUFFERED="1") as running:
            assert any(cue in line for line in running.stdout)
            disturb(running)
            errors = running.communicate(timeout=150)[1]
        assert "Traceback" not in errors
        if running.returncode == 0:
            assert may_be_kept
            self.check(tool)
        else:
            self.check(self.serving, *[tool] * may_be_kept)
        return errors

    def once_on_trial(self, then):
        trials = self.board.console().count("on trial")

        def disturb(running):
            self.board.wait_for("on trial", trials + 1)
            then(running)

        return disturb

    def cut(self, cue, writes):
        cuts = len(self.board.events("cut"))
        self.board.control(f"cut {writes}")
        assert "lost contact" in self.disturbed(cue, lambda _: None)
        assert len(self.board.events("cut")) == cuts + 1

    def cut_at_the_first_write(self):
        self.cut("Found", 1)

    def cut_while_files_arrive(self):
        self.cut("Found", 150)

    def cut_while_the_trial_is_staged(self):
        self.disturbed("Sent", lambda _: self.board.control("cut 3"), may_be_kept=True)

    def cut_during_the_trial(self):
        cut = self.once_on_trial(lambda _: self.board.control("cut"))
        assert "it lost power" in self.disturbed("Sent", cut)

    def cut_while_it_is_confirmed(self, writes=2):
        cuts = len(self.board.events("cut"))
        cut = self.once_on_trial(lambda _: self.board.control(f"cut {writes}"))
        self.disturbed("Sent", cut, may_be_kept=True)
        assert len(self.board.events("cut")) == cuts + 1

    def cut_while_the_old_one_is_removed(self):
        self.cut_while_it_is_confirmed(writes=9)

    def killed_while_files_arrive(self):
        def kill(running):
            writes = self.board.stats()["flash_writes"]
            self.board.until(lambda: self.board.stats()["flash_writes"] > writes)
            running.kill()

        self.disturbed("Memory", kill)

    def killed_during_the_trial(self):
        self.disturbed("Sent", self.once_on_trial(lambda running: running.kill()))
        assert b"it was not confirmed" in self.board.files()["crash.txt"]


SHORT = [Shed.crash, Shed.cut_while_files_arrive, Shed.one_line]
TWENTY = [
    *SHORT,
    Shed.wrong_password,
    Shed.good,
    Shed.reset,
    Shed.hang,
    Shed.cut_at_the_first_write,
    Shed.cut_while_the_trial_is_staged,
    Shed.new_token,
    Shed.cut_during_the_trial,
    Shed.late_reset,
    Shed.good,
    Shed.cut_while_it_is_confirmed,
    Shed.killed_while_files_arrive,
    Shed.late_hang,
    Shed.cut_while_the_old_one_is_removed,
    Shed.killed_during_the_trial,
    Shed.crash,
    Shed.one_line,
    Shed.good,
]


def test_the_cable_is_needed_once(tmp_path):
    files = {"device_toml": 'name = "shed"', "app_py": app_with("v0"), "secrets_toml": WIFI}
    project, flash = Project(tmp_path, **files), tmp_path / "flash.img"
    Image(flash).install(OTHERS)
    with shed_board(tmp_path, flash=flash) as board:
        board.control("wifi password correct horse")
        project.succeeds("deploy", "--port", board.serial)
        shed = Shed(project, board)
        with client_of(board, shed.token) as client:
            client.call(VOLUME, volume=73)
        for deploy in TWENTY if LONG else SHORT:
            print(deploy.__name__)
            deploy(shed)
        left = board.files()
    assert left.items() >= OTHERS.items()
    assert len({path[0] for path in left if path[:2] in ("a/", "b/")}) == 1


FAILURES = {
    "wrong password": ("secrets.toml", SECRETS.replace("correct", "wrong")),
    "it hung or reset": ("app.py", RESETS),
    "hung": ("app.py", LATER % "while True: time.sleep(1)"),
}
SETTINGS = {
    "no watchdog": 'name = "shed"\nwatchdog = false',
    "a new name and path": 'name = "barn"\npath = "/other"',
    "TLS": 'name = "shed"\n[tls]\ncert = "board.pem"\nkey = "board.key"',
}


@pytest.fixture
def running(tmp_path):
    """A project, and a board with PSRAM that runs it."""
    files = {"device_toml": 'name = "shed"', "app_py": app_with("v0"), "secrets_toml": SECRETS}
    project = Project(tmp_path, **files)
    with shed_board(tmp_path, state=preload(project, tmp_path / "board"), heap="2m") as board:
        board.control("wifi password correct horse")
        board.wait_ready()
        yield project, board


class TestInTheLongForm:
    __test__ = LONG

    @pytest.mark.parametrize("reason", FAILURES)
    def test_a_deploy_by_cable_is_rolled_back_too(self, running, reason):
        project, board = running
        before = board.files()
        project.write(*FAILURES[reason])
        options = "--timeout", 10, "--trial", 8
        assert reason in project.fails("deploy", "--port", board.serial, *options)
        assert "v0" in tool_names(board)
        assert board.files() == before

    @pytest.mark.parametrize("change", SETTINGS)
    def test_a_board_is_followed_through_a_change_of_settings(self, running, change):
        project, board = running
        make_certificate(project.folder)
        project.write("device.toml", SETTINGS[change])
        project.succeeds("deploy", "--board", board.url, "--yes")
        assert len(board.events("boot")) == (3 if change == "no watchdog" else 2)
        project.write("app.py", app_with("v1"))
        assert "Starting the new release" in project.succeeds("deploy")
        (entry,) = project.registered().values()
        assert entry["url"].startswith("https") == (change == "TLS")
