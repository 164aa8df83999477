import hashlib
import itertools
import json
import signal
import subprocess
from pathlib import Path

import pytest

from chipmcp_tools import bytecode, release, sources, toolchain
from chipmcp_tools.board.repl import Repl
from chipmcp_tools.board.slots import Slots
from chipmcp_tools.errors import UserError
from chipmcp_tools.release import archive
from support.deploy import FORMER_SCRIPTS, SECRETS, TOKEN, Project, app_with, preload, tool_names
from support.sim import serial_board
from support.wire import Wire, eventually

REPLAY = Path(__file__).with_name("replay_with_cuts.py")
FILES = sources.DEVICE / "firmware/remote/files.py"
USERS = {"notes.txt": b"mine", "state.json": b'{"volume": 7}', "lib/driver.py": b"PIN = 4"}
SAME = {"chipmcp/a.mpy": b"same" * 1500}
FOLDERS = SAME | {"chipmcp/http/b.mpy": b"x", "secrets.json": b"1"}
OLD = {
    "archive.mpy": b"loader",
    "modules.bin": archive.pack(SAME | {"chipmcp/gone.mpy": b"x", "app.mpy": b"old" * 900}),
    "secrets.json": b"1",
}
NEW = {
    "archive.mpy": b"loader",
    "modules.bin": archive.pack(SAME | {"firmware/b.mpy": b"y" * 300, "app.mpy": b"new" * 900}),
    "secrets.json": b"2",
}
HALF = {"a/archive.mpy": b"loader", "a/modules.bin": NEW["modules.bin"][:5000], "a/stale": b"z"}


def installed(slot, files):
    return release.start_files(slot) | {f"{slot}/{name}": data for name, data in files.items()}


def digests(files):
    return {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}


@pytest.mark.parametrize(
    ("old", "leftovers", "slot"),
    [
        ({"boot.py": b"SPEED = 1", "main.py": b"print(SPEED)"}, {}, "a"),
        (installed("a", OLD), {}, "b"),
        (installed("b", OLD), HALF, "a"),
        (installed("a", OLD) | {"boot.py": b"EARLIER = 1", "main.py": b"EARLIER"}, {}, "b"),
        (installed("a", FOLDERS) | FORMER_SCRIPTS, {"b/chipmcp/a.mpy": b"earlier"}, "b"),
    ],
    ids=["first", "second", "after a cut", "new start scripts", "from folders"],
)
def test_a_cut_at_every_flash_write_leaves_the_old_or_the_new(
    tmp_path, monkeypatch, old, leftovers, slot
):
    before = old | leftovers | USERS
    bytecode.write_files(before, tmp_path / "board")
    calls, send = [], Repl.call

    def record(link, name, *arguments):
        if name != "stat":
            calls.append([name, *arguments])
        return send(link, name, *arguments)

    monkeypatch.setattr(Repl, "call", record)
    with serial_board(tmp_path) as board, Repl(board.serial) as repl:
        slots = Slots(repl)
        slots.fill(NEW)
        if slots.active:
            repl.rename(slots.stage_trial(60), "main.py")
            Slots(repl)  # which puts main.py back, as the trial's boot does
        slots.confirm()

    job = {"before": before, "calls": calls, "files": str(FILES)}
    (tmp_path / "job.json").write_text(json.dumps(job, default=bytes.hex))
    output = subprocess.check_output(
        [toolchain.micropython(), "-X", "heapsize=8m", REPLAY, tmp_path / "job.json"]
    )
    boots = [json.loads(line) for line in output.splitlines()]
    on_trial = digests({f"{slot}/{name}": content for name, content in NEW.items()})
    assert len(boots) > 50
    assert (on_trial in boots) == ("slot" in old)
    lasting = [state for state in boots if state != on_trial]
    assert [state for state, _ in itertools.groupby(lasting)] == [
        digests(old | USERS),
        digests(installed(slot, NEW) | USERS),
    ]


def test_the_firmware_boots_after_cuts_throughout_a_real_deploy(tmp_path):
    project = Project(tmp_path, app_py=app_with("first"), secrets_toml=SECRETS)
    with serial_board(tmp_path, flash=tmp_path / "flash.img") as board:
        deploy = ("deploy", "--port", board.serial)
        project.succeeds(*deploy)
        Wire(board.port, token=TOKEN).call("self.audio_speaker.set_volume", volume=73)
        project.write("app.py", app_with("second"))

        # Each deploy takes up where the last was cut, so the cuts move through all of it.
        cuts = 0
        for writes in range(10, 1500, 60):
            board.control(f"cut {writes}")
            with project.start(*deploy) as running:
                eventually(
                    lambda n=cuts: len(board.events("cut")) > n or running.poll() is not None, 90
                )
                running.kill()
            board.control("reset")  # a deploy that saw the cut may have sent Ctrl-C before it died
            board.wait_for("ready at", count=board.console().count("ready at") + 1)
            assert len({"first", "second"} & tool_names(board)) == 1
            status = Wire(board.port, token=TOKEN).read("device://status")
            assert json.loads(status["text"])["volume"] == 73
            if running.returncode == 0:
                break
            cuts += 1
        assert cuts >= 4
        assert "second" in tool_names(board)
        assert "safe mode" not in board.console()


def test_a_full_flash_keeps_the_old_release_and_gets_its_room_back(tmp_path):
    with serial_board(tmp_path, flash=tmp_path / "flash.img") as board:
        with Repl(board.serial) as repl:
            slots = Slots(repl)
            slots.fill(OLD)
            slots.confirm()
            free = int(repl.run("print(os.statvfs('/')[3])"))
            repl.run(
                f"with open('log', 'wb') as f:\n for _ in range({free - 14}): f.write(bytes(4088))"
            )
            before = board.files()
            with pytest.raises(UserError, match="flash is full"):
                Slots(repl).fill(NEW | {"large.mpy": b"large" * 20000})
            assert board.files() == before


def test_ctrl_c_during_a_deploy_puts_the_old_firmware_back_to_work(tmp_path):
    project = Project(tmp_path, device_toml="", app_py=app_with("first"), secrets_toml=SECRETS)
    state = preload(project, tmp_path / "board")
    with serial_board(tmp_path, state=state, heap="2m") as board:  # PSRAM, for so large an app
        board.wait_ready()
        project.write("app.py", app_with("second") + f"FILLER = {'x' * 500_000!r}")
        with project.start("deploy", "--port", board.serial) as running:
            board.until((board.folder / "b/modules.bin").exists)
            running.send_signal(signal.SIGINT)
            assert "Traceback" not in running.communicate(timeout=60)[1]
        board.wait_ready()
        assert "first" in tool_names(board)
